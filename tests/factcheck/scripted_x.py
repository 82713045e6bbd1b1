"""A scripted server that speaks X's API."""

import json
from datetime import timedelta

from tests.factcheck.scripts import CLAIM
from tests.scripted import Reply
from uth_factcheck import clock

BOT, ANN, BEN, STRANGER = "1", "2", "3", "4"


class ScriptedX:
    def __init__(self, world):
        self.world, self.routes, self.mentions, self.replies = world, world.server.routes, [], []
        self.routes |= {"/2/users/me": {"data": {"id": BOT}}, "/2/tweets": self.accept}
        self.routes[f"/2/users/{BOT}/mentions"] = self._mentions
        self.post("50", BEN, CLAIM)

    def post(self, number, author, text, parent=None, age=timedelta(minutes=1), **includes):
        post = {"id": number, "author_id": author, "text": text, "created_at": (clock.now() - age).isoformat()}
        post |= {"referenced_tweets": [{"type": "replied_to", "id": parent}]} if parent else {}
        self.routes[f"/2/tweets/{number}"] = {"data": post, "includes": includes}
        return post

    def mention(self, author=ANN, parent="50", **more):
        self.mentions.insert(0, self.post(str(100 + len(self.mentions)), author, "@bot true?", parent, **more))

    def _mentions(self, asked):
        newer = [post for post in self.mentions if int(post["id"]) > int(asked.query.get("since_id", 0))]
        start = int(asked.query.get("pagination_token", 0))
        meta = {"next_token": str(start + 2)} if newer[start + 2 :] else {}
        return {"meta": meta} | ({"data": newer[start : start + 2]} if newer else {})

    def accept(self, asked):
        assert 'oauth_token="UTH_X_ACCESS_TOKEN"' in asked.headers["authorization"]
        self.replies.append(json.loads(asked.body))
        return Reply({"data": {"id": "900"}}, 201)

    def listen(self, answers=(), **options):
        self.world.model.answers = list(answers)
        return self.world.uth("listen", "x", once=True, **options)
