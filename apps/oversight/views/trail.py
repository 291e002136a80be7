from django.http import FileResponse, HttpRequest

from apps.oversight.trail_files import send_trail
from apps.projects.access import OVERSEERS, Access, project_view


@project_view(get=OVERSEERS)
def trail_file(request: HttpRequest, access: Access) -> FileResponse:
    return send_trail(access, request.GET)
