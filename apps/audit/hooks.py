"""What commands do to the whole site. Declared here, since the web server shows these and loads no command."""

from apps.audit.actions import Action

BACKED_UP = Action("site.backup", "Made a backup of the site")
RESTORED = Action("site.restore", "Restored the site from a backup")
ROTATED = Action("site.rotate-key", "Rotated the master key")
KEYS_LOST = Action("site.keys-lost", "Went on without the site's earlier keys")
