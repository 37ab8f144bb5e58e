"""Signing in with a token and a name, and signing out."""

import secrets

from flask import Blueprint, g, make_response, redirect, render_template, request, url_for
from werkzeug import Response

from whosehand.errors import NotAllowed, UsageError
from whosehand_services.access import admit, archive, begin_session, end_session
from whosehand_services.review import auth
from whosehand_services.review.forms import typed_name

blueprint = Blueprint("sign_in", __name__)


@blueprint.get("/sign-in")
def form(problem: str = "", status: int = 200) -> Response:
    g.secret = auth.secret() or secrets.token_urlsafe(32)
    return auth.remember(make_response(render_template("sign_in.html", problem=problem), status), g.secret)


@blueprint.post("/sign-in")
def sign_in() -> Response:
    try:
        person = typed_name("person")
        token = admit(request.form.get("token", "").strip().removeprefix("WHOSEHAND_TOKEN="), write=False)
    except UsageError as error:
        return form(str(error), error.status)
    except NotAllowed as error:
        return form("That token is wrong or has been revoked. Ask whoever runs this archive for one.", error.status)
    if person is None:
        return form("Give your name. It is recorded with each decision that you make.", UsageError.status)
    secret = begin_session(token, person, in_place_of=auth.secret())
    return auth.remember(redirect(auth.on_this_site(request.args.get("next")), 303), secret)


@blueprint.post("/sign-out")
def sign_out() -> Response:
    archive().reserve(None, auth.holder(), auth.visitor().person)
    end_session(auth.secret())
    return redirect(url_for(".form"), 303)
