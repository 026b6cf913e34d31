"""Runs one command beside a scripted model on loopback, and prints what the model was sent.

It is a program of its own, so that it and the tool can share a network namespace that leads nowhere.
"""

import fcntl
import itertools
import json
import socket
import struct
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

ANSWER = "Done, says the stand-in."
_numbers = itertools.count(1)


def anthropic_events(call, tokens):
    usage = {"input_tokens": tokens, "output_tokens": 1}
    number = next(_numbers)
    message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "content": [], "usage": usage}
    block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": ANSWER}
    if call:
        block = {"type": "tool_use", "id": f"toolu_{number}", "name": call["name"], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call["input"])}
    return [
        {"type": "message_start", "message": {**message, "model": "stand-in"}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {
            "type": "message_delta",
            "delta": {"stop_reason": "tool_use" if call else "end_turn"},
            "usage": usage,
        },
        {"type": "message_stop"},
    ]


def responses_events(call, tokens):
    number = next(_numbers)
    item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": ANSWER}]}
    if call:
        item = {"type": "custom_tool_call", "call_id": f"call_{number}", **call}
    usage = {"input_tokens": tokens, "output_tokens": 1, "total_tokens": tokens + 1}
    return [
        {"type": "response.created", "response": {"id": f"resp_{number}"}},
        {"type": "response.output_item.done", "item": {"id": f"item_{number}", **item}},
        {"type": "response.completed", "response": {"id": f"resp_{number}", "usage": usage}},
    ]


def chat_events(call, tokens):
    number = next(_numbers)
    delta = {"role": "assistant", "content": ANSWER}
    if call:
        function = {"name": call["name"], "arguments": json.dumps(call["input"])}
        calls = [{"index": 0, "id": f"call_{number}", "type": "function", "function": function}]
        delta = {"role": "assistant", "tool_calls": calls}
    usage = {"prompt_tokens": tokens, "completion_tokens": 1, "total_tokens": tokens + 1}
    last = {"index": 0, "delta": {}, "finish_reason": "tool_calls" if call else "stop"}
    return [
        {"id": f"chat_{number}", "choices": [{"index": 0, "delta": delta}]},
        {"id": f"chat_{number}", "choices": [last], "usage": usage},
    ]


PROTOCOLS = {
    "/v1/messages": anthropic_events,
    "/v1/responses": responses_events,
    "/v1/chat/completions": chat_events,
}


def serve(port, steps, requests):
    class Model(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            if not (protocol := PROTOCOLS.get(self.path.partition("?")[0])):
                return self.send_error(404)
            requests.append(request := json.loads(body))
            # A request without tools asks for a title or a summary.
            has_tools = request.get("tools") or b'"additional_tools"' in body
            step = steps.pop(0) if steps and has_tools else {}
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            for event in protocol(step.get("call"), step.get("tokens", 10)):
                name = f"event: {event['type']}\n" if "type" in event else ""
                self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())
            return None

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", port), Model)
    threading.Thread(target=server.serve_forever, daemon=True).start()


def bring_loopback_up():
    set_flags, up = 0x8914, 0x1
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, set_flags, struct.pack("16sh22x", b"lo", up))


if __name__ == "__main__":
    plan, requests = json.load(sys.stdin), []
    if plan["has_own_network"]:
        bring_loopback_up()
    serve(plan["port"], plan["steps"], requests)
    done = subprocess.run(
        plan["command"],
        env=plan["env"],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=150,
    )
    json.dump(
        {"status": done.returncode, "output": done.stdout + done.stderr, "requests": requests}, sys.stdout
    )
