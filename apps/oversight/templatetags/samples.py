from django import template

from apps.oversight.samples import bounds_of

register = template.Library()

register.filter("audit_bounds", bounds_of)
