"""Stand-ins for Prolific and SONA on loopback, which do what their documentation says.

Prolific fills the blanks of the study's URL, takes `/submissions/complete?cc=CODE`, reopens the
place of a returned submission, and pays `participant_id,amount` lines in bulk. SONA replaces
%SURVEY_CODE% by a number, and grants credit at its client-side completion URL.
"""

import re
import secrets
import threading
from dataclasses import dataclass
from decimal import Decimal
from http.cookies import SimpleCookie
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


class StandIn:
    """`/take-part?as=NAME` signs a browser in, and sends it to the study."""

    study_url = None

    def __enter__(self):
        recruiter = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                address = urlsplit(self.path)
                query, headers = dict(parse_qsl(address.query)), {}
                if address.path == "/take-part":
                    link = recruiter.link_for(query["as"])
                    status, text = (302, "") if link else (409, "No places left")
                    headers = {"Location": link, "Set-Cookie": f"user={query['as']}"}
                else:
                    user = SimpleCookie(self.headers["Cookie"] or "").get("user")
                    text = recruiter.receive(address.path, query, user and user.value)
                    status, text = (200, text) if text else (404, "Not found")
                self.send_response(status)
                for name, value in {"Content-Type": "text/plain", **headers}.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(text.encode())

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def entry(self, name):
        return f"{self.url}/take-part?as={name}"


@dataclass
class Submission:
    participant_id: str
    id: str
    status: str = "ACTIVE"
    code: str | None = None


class Prolific(StandIn):
    def __init__(self, places, actions):
        """`actions` has the status that each completion code gives a submission."""
        self.places, self._actions = places, actions
        self.study_id, self.submissions, self.bonuses = secrets.token_hex(12), {}, {}

    def link_for(self, name):
        if name not in self.submissions:
            if sum(s.status != "RETURNED" for s in self.submissions.values()) >= self.places:
                return None
            self.submissions[name] = Submission(secrets.token_hex(12), secrets.token_hex(12))
        submission = self.submissions[name]
        blanks = {
            "PROLIFIC_PID": submission.participant_id,
            "STUDY_ID": self.study_id,
            "SESSION_ID": submission.id,
        }
        return re.sub(r"\{\{%(\w+)%\}\}", lambda blank: blanks[blank[1]], self.study_url)

    def receive(self, path, query, user):
        if path != "/submissions/complete":
            return None
        submission = self.submissions[user]
        submission.code = query["cc"]
        submission.status = self._actions.get(submission.code, "AWAITING REVIEW")
        return f"Submission {submission.status}"

    def return_submission(self, name):
        self.submissions[name].status = "RETURNED"

    def pay_in_bulk(self, lines):
        names = {each.participant_id: name for name, each in self.submissions.items()}
        for line in lines.splitlines():
            participant_id, amount = re.fullmatch(r"([0-9a-f]{24}),(\d+\.\d\d)", line).groups()
            assert names[participant_id] not in self.bonuses
            self.bonuses[names[participant_id]] = Decimal(amount)


class Sona(StandIn):
    def __init__(self):
        self.credit_token, self.survey_codes, self.credited = secrets.token_hex(16), {}, []

    @property
    def completion_url(self):
        query = f"experiment_id=7&credit_token={self.credit_token}&survey_code=XXXX"
        return f"{self.url}/webstudy_credit.aspx?{query}"

    def link_for(self, name):
        code = self.survey_codes.setdefault(name, str(1000 + len(self.survey_codes)))
        return self.study_url.replace("%SURVEY_CODE%", code)

    def receive(self, path, query, user):
        if path != "/webstudy_credit.aspx":
            return None
        names = {code: name for name, code in self.survey_codes.items()}
        is_ours = (query["experiment_id"], query["credit_token"]) == ("7", self.credit_token)
        if not is_ours or query["survey_code"] not in names:
            return "No credit given"
        self.credited.append(names[query["survey_code"]])
        return "Credit granted"
