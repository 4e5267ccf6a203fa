"""What the scripts share: a scripted model on loopback, and exporters that write the fixture."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

from google.protobuf.json_format import MessageToDict
from opentelemetry import _logs, trace
from opentelemetry.exporter.otlp.proto.common._log_encoder import encode_logs
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.sdk._logs import LoggerProvider
from opentelemetry.sdk._logs.export import InMemoryLogRecordExporter, SimpleLogRecordProcessor
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

REQUEST = "Refund order 88 to the card on file."
LOOK_UP = ("call_1", "look_up", {"order": 88})
NOTIFY = ("call_2", "notify", {"order": 88})
REFUND = ("call_3", "refund", {"order": 88, "cents": 1900})

spans, logs = InMemorySpanExporter(), InMemoryLogRecordExporter()
provider, logger_provider = TracerProvider(), LoggerProvider()
provider.add_span_processor(SimpleSpanProcessor(spans))
logger_provider.add_log_record_processor(SimpleLogRecordProcessor(logs))
trace.set_tracer_provider(provider)
_logs.set_logger_provider(logger_provider)


def serve(*calls):
    """Answers chat completions with each call in turn, and then with text. Returns the base URL."""
    waiting = list(calls)

    class Model(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["content-length"]))
            message = {"role": "assistant", "content": "Done."}
            if waiting:
                call_id, name, arguments = waiting.pop(0)
                function = {"name": name, "arguments": json.dumps(arguments)}
                message.update(content=None, tool_calls=[{"id": call_id, "type": "function", "function": function}])
            reason = "stop" if message["content"] else "tool_calls"
            choices = [{"index": 0, "message": message, "finish_reason": reason}]
            usage = {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15}
            answer = {"id": "c", "object": "chat.completion", "created": 1, "model": "scripted"}
            self.send_response(200)
            self.send_header("content-type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps({**answer, "choices": choices, "usage": usage}).encode())

        def log_message(self, *_):
            pass

    server = HTTPServer(("127.0.0.1", 0), Model)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}/v1"


def save(name):
    """Writes OTLP as JSON Lines, logs first. Stack traces are left out, since they hold the machine's paths."""
    requests = [encode_logs(logs.get_finished_logs())] if logs.get_finished_logs() else []
    requests.append(encode_spans(spans.get_finished_spans()))

    def without_stack(item):
        return {**item, "value": {"stringValue": ""}} if item.get("key") == "exception.stacktrace" else item

    lines = [json.loads(json.dumps(MessageToDict(request)), object_hook=without_stack) for request in requests]
    for resource in lines[-1]["resourceSpans"]:
        for span in (span for scope in resource["scopeSpans"] for span in scope["spans"]):
            if "message" in span.get("status", {}):
                span["status"]["message"] = span["status"]["message"].split("Traceback")[0]
    text = "".join(json.dumps(line, separators=(",", ":")) + "\n" for line in lines)
    (Path(__file__).parent.parent / f"{name}.jsonl").write_text(text)
