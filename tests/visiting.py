"""The review pages without a browser."""

from lxml import html


def document(response):
    assert response.status_code == 200, response.text
    return html.fromstring(response.text)


def text(element):
    return " ".join(element.text_content().split())


class Visitor:
    """Someone with cookies, signed in to an application."""

    def __init__(self, app, token, person="reviewer"):
        self.http = app.test_client()
        self._read_proof("/sign-in")
        assert self.post("/sign-in", person=person, token=token).status_code == 303
        self._read_proof("/jobs")

    def open(self, address):
        return document(self.http.get(address, follow_redirects=True))

    def post(self, address, **form):
        return self.http.post(address, data={"csrf": self.csrf, **form})

    def _read_proof(self, address):
        self.csrf = self.open(address).xpath("//*[@name='csrf']/@value")[0]
