"""The JSON API, version 1."""

from flask import Blueprint

from whosehand_services.api import decisions, jobs, scans
from whosehand_services.api.description import describe
from whosehand_services.api.routing import PREFIX

blueprint = Blueprint("api", __name__, url_prefix=PREFIX)
ROUTES = (*scans.routes, *jobs.routes, *decisions.routes)

for _route in ROUTES:
    blueprint.add_url_rule(_route.path, _route.view.__name__, _route.serve, methods=[_route.method])
blueprint.add_url_rule("/openapi.json", "openapi", lambda: describe(ROUTES))
