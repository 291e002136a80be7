from django import template

from apps.budget.core.costs import as_left, as_spent

register = template.Library()
register.filter("spent", as_spent)
register.filter("left", as_left)
