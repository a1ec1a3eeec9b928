"""A scripted model on loopback, which speaks each host's API and charges the same for every reply."""

import json
import threading
import traceback
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

FRESH, CACHED, OUTPUT, REASONING = 600, 400, 100, 30  # Tokens of one reply. Its output includes its reasoning.
HANG = object()


class Request(NamedTuple):
    """What the host shows an agent at one turn."""

    model: str
    system: str
    said: str
    results: list[str]  # Of the tool calls in the agent's last turn.
    tools: dict[str, dict]  # The parameters of each.


class Refusal(NamedTuple):
    status: int
    kind: str
    message: str


BAD_KEY = Refusal(401, "authentication_error", "Incorrect API key provided")
NO_MODEL = Refusal(404, "not_found_error", "The model `absent` does not exist")
RATE_LIMIT = Refusal(429, "rate_limit_error", "Rate limit reached")


class Model(ThreadingHTTPServer):
    """`cast(request)` makes a generator for each new agent, which is sent each later Request.

    It yields text to end a turn, a list of (tool, arguments) calls, a Refusal or HANG.
    """

    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.cast, self.actors, self.failures = None, {}, []
        self.charged = []  # The agent of each reply.
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def line(self, agent, request):
        if not request.tools:  # The host wants a title or a summary.
            return "A session"
        try:
            if agent not in self.actors:
                self.actors[agent] = self.cast(request)
                return next(self.actors[agent])
            return self.actors[agent].send(request)
        except StopIteration:
            return "Nothing more."
        except Exception:
            self.failures.append(traceback.format_exc())
            return "The script has failed."


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        api = APIS[self.path.partition("?")[0]]
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        agent = next(self.headers[name] for name in api.agent_headers if name in self.headers)
        line = self.server.line(agent, api.request(body))
        if isinstance(line, Refusal):
            self.start(line.status, "application/json")
            error = {"type": line.kind, "message": line.message}
            self.wfile.write(json.dumps({"type": "error", "error": error}).encode())
            return
        self.start(200, "text/event-stream")
        if line is HANG:
            threading.Event().wait()
        self.server.charged.append(agent)
        for event in api.events(body["model"], line):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

    def start(self, status, kind):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Retry-After", "0")
        self.send_header("Retry-After-Ms", "1")
        self.end_headers()

    def log_message(self, *_):
        pass


def _text(content):
    if isinstance(content, list):
        return "\n".join(part.get("text") or part.get("encrypted_content", "") for part in content)
    return content or ""


def _by(role, messages):
    return [_text(message.get("content")) for message in messages if message.get("role") == role]


def _after_last(messages, is_the_models):
    spoken = [index for index, message in enumerate(messages) if is_the_models(message)]
    return messages[spoken[-1] + 1 :] if spoken else []


class ChatCompletions:
    agent_headers = ("x-session-affinity",)

    def request(self, body):
        messages = body["messages"]
        results = _by("tool", _after_last(messages, lambda message: message["role"] == "assistant"))
        tools = {tool["function"]["name"]: tool["function"]["parameters"] for tool in body.get("tools", ())}
        system, said = "\n".join(_by("system", messages)), "\n".join(_by("user", messages))
        return Request(body["model"], system, said, results, tools)

    def events(self, model, line):
        choice = {"delta": {"content": line}, "finish_reason": "stop"}
        if not isinstance(line, str):
            calls = []
            for index, (tool, arguments) in enumerate(line):
                function = {"name": tool, "arguments": json.dumps(arguments)}
                calls.append({"index": index, "id": uuid.uuid4().hex, "type": "function", "function": function})
            choice = {"delta": {"tool_calls": calls}, "finish_reason": "tool_calls"}
        usage = {
            "prompt_tokens": FRESH + CACHED,
            "prompt_tokens_details": {"cached_tokens": CACHED},
            "completion_tokens": OUTPUT,
            "completion_tokens_details": {"reasoning_tokens": REASONING},
        }
        yield {"choices": [{"index": 0, **choice}], "usage": usage}


class Messages:
    agent_headers = ("x-claude-code-agent-id", "x-claude-code-session-id")

    def request(self, body):
        messages, results = body["messages"], []
        for message in _after_last(messages, lambda message: message["role"] == "assistant"):
            if isinstance(message["content"], list):
                results += [_text(part["content"]) for part in message["content"] if part["type"] == "tool_result"]
        tools = {tool["name"]: tool.get("input_schema") for tool in body.get("tools", ())}
        system = "\n".join([_text(body.get("system")), *_by("system", messages)])
        return Request(body["model"], system, "\n".join(_by("user", messages)), results, tools)

    def events(self, model, line):
        usage = {"input_tokens": FRESH, "cache_read_input_tokens": CACHED, "output_tokens": 1}
        message = {"id": f"msg_{uuid.uuid4().hex}", "type": "message", "role": "assistant", "model": model}
        yield {"type": "message_start", "message": {**message, "content": [], "usage": usage}}
        for index, part in enumerate([line] if isinstance(line, str) else line):
            if isinstance(part, str):
                block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": part}
            else:
                block = {"type": "tool_use", "id": f"toolu_{uuid.uuid4().hex}", "name": part[0], "input": {}}
                delta = {"type": "input_json_delta", "partial_json": json.dumps(part[1])}
            yield {"type": "content_block_start", "index": index, "content_block": block}
            yield {"type": "content_block_delta", "index": index, "delta": delta}
            yield {"type": "content_block_stop", "index": index}
        reason = "end_turn" if isinstance(line, str) else "tool_use"
        yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": {"output_tokens": OUTPUT}}
        yield {"type": "message_stop"}


class Responses:
    agent_headers = ("thread-id",)

    def request(self, body):
        items = body["input"]
        said = [_text(item["content"]) for item in items if item.get("role") == "user" or "author" in item]
        since = _after_last(items, lambda item: item.get("type", "").endswith("_call"))
        results = [_text(item["output"]) for item in since if "output" in item]
        tools = {}
        for holder in [body, *items]:
            for tool in holder.get("tools") or ():
                tools |= {each.get("name"): each.get("parameters") for each in tool.get("tools", [tool])}
        return Request(body["model"], "\n".join(_by("developer", items)), "\n".join(said), results, tools)

    def events(self, model, line):
        response = {"id": f"resp_{uuid.uuid4().hex}"}
        yield {"type": "response.created", "response": response}
        for part in [line] if isinstance(line, str) else line:
            yield {"type": "response.output_item.done", "item": self.item(part)}
        usage = {
            "input_tokens": FRESH + CACHED,
            "input_tokens_details": {"cached_tokens": CACHED},
            "output_tokens": OUTPUT,
            "output_tokens_details": {"reasoning_tokens": REASONING},
            "total_tokens": FRESH + CACHED + OUTPUT,
        }
        yield {"type": "response.completed", "response": {**response, "usage": usage}}

    def item(self, part):
        if isinstance(part, str):
            return {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": part}]}
        tool, arguments = part
        call = {"name": tool, "call_id": uuid.uuid4().hex}
        if tool == "exec":
            return {"type": "custom_tool_call", "input": arguments, **call}
        return {"type": "function_call", "namespace": "collaboration", "arguments": json.dumps(arguments), **call}


APIS = {"/v1/chat/completions": ChatCompletions(), "/v1/messages": Messages(), "/v1/responses": Responses()}
