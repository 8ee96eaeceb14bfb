"""A stand-in for the model APIs of Anthropic, OpenAI and Google. The latest prompt decides the reply."""

import json
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

REPLIES = {
    "fix the parser": ("I fixed **the parser** in `main.py`. See https://example.com/diff for more.", None),
    "make the marker": ("I will make the marker.", "touch marker.txt"),
    "write the notes": ("The notes are written.", None),
}
AFTER_TOOL = "The marker is made."
TITLE = "Parser work"


class ModelApi(ThreadingHTTPServer):
    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.may_answer = threading.Event()  # while it is clear, the agent stays at work
        threading.Thread(target=self.serve_forever, daemon=True).start()


def _fresh_id():
    return uuid.uuid4().hex


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        ways = {"count_tokens": None, "/messages": self.anthropic, "/responses": self.openai, "Content": self.google}
        if answer := next((way for part, way in ways.items() if part in self.path), None):
            answer(body)
        else:
            self.send_error(404)

    def reply_to(self, turns, is_from_model):
        """The text, and a shell command to run after it."""
        last = max((index for index, turn in enumerate(turns) if is_from_model(turn)), default=-1)
        news = json.dumps(turns[last + 1 :])
        self.server.may_answer.wait(60)
        return next((reply for prompt, reply in REPLIES.items() if prompt in news), (AFTER_TOOL, None))

    def stream(self, events):
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in events:
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

    def anthropic(self, body):
        text, command = json.dumps({"title": TITLE}), None
        if body.get("tools"):
            text, command = self.reply_to(body["messages"], lambda turn: turn["role"] == "assistant")
        blocks = [({"type": "text", "text": ""}, {"type": "text_delta", "text": text})]
        if command:
            use = {"type": "tool_use", "id": f"toolu_{_fresh_id()}", "name": "Bash", "input": {}}
            blocks.append((use, {"type": "input_json_delta", "partial_json": json.dumps({"command": command})}))
        usage = {"input_tokens": 1, "output_tokens": 1}
        message = {"id": _fresh_id(), "type": "message", "role": "assistant", "model": body["model"], "content": []}
        events = [{"type": "message_start", "message": message | {"usage": usage}}]
        for index, (start, delta) in enumerate(blocks):
            parts = {"start": {"content_block": start}, "delta": {"delta": delta}, "stop": {}}
            events += [{"type": f"content_block_{name}", "index": index, **more} for name, more in parts.items()]
        ending = {"type": "message_delta", "delta": {"stop_reason": "tool_use" if command else "end_turn"}}
        self.stream([*events, ending | {"usage": usage}, {"type": "message_stop"}])

    def openai(self, body):
        text, command = json.dumps({"title": TITLE}), None
        if "title" not in json.dumps(body.get("text")):
            text, command = self.reply_to(body["input"], lambda turn: turn.get("role") == "assistant")
        items = [{"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}]
        if command:
            arguments = json.dumps({"cmd": command, "sandbox_permissions": "require_escalated", "justification": "?"})
            items.append(
                {"type": "function_call", "call_id": _fresh_id(), "name": "exec_command", "arguments": arguments}
            )
        response = {"response": {"id": _fresh_id()}}
        done = [{"type": "response.output_item.done", "item": item | {"id": _fresh_id()}} for item in items]
        self.stream([{"type": "response.created", **response}, *done, {"type": "response.completed", **response}])

    def google(self, body):
        if "stream" not in self.path:
            return self.send_error(404)
        text, command = self.reply_to(body["contents"], lambda turn: turn["role"] == "model")
        call = [{"functionCall": {"name": "run_shell_command", "args": {"command": command}}}] if command else []
        content = {"role": "model", "parts": [{"text": text}, *call]}
        return self.stream([{"candidates": [{"content": content, "finishReason": "STOP"}]}])

    def log_message(self, *_):
        pass
