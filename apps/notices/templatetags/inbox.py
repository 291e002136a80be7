from django import template

from apps.accounts.models import User
from apps.notices.services import notices_of

register = template.Library()


@register.simple_tag
def unread_notices(user: User) -> int:
    return notices_of(user).filter(read_at=None).count()
