"""What is particular to Python: threads, tasks, signatures, values and cancellation."""

import asyncio
import datetime
import enum
import functools
import multiprocessing
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from decimal import Decimal

import pydantic
import pytest

from agent_custody import (
    AsyncCustody,
    Custody,
    CustodyError,
    DeniedError,
    NoEffectError,
    PendingError,
    carry,
    current_action,
)
from office import assert_matches, scenarios


@pytest.fixture
def token(office):
    office.apply(scenarios("clients.yaml")["contract"])
    return office.grant("clerk")


@pytest.fixture
def custody(office, token):
    with Custody(office.url, token) as custody:
        yield custody


def never(**_):
    pytest.fail("The tool ran.")


def test_denies_a_call_outside_a_run(custody):
    with pytest.raises(DeniedError, match="outside a run") as denial:
        custody.tool("read")(never)()
    assert denial.value.reason == "no-context"


def test_threads_act_as_the_agent_that_carried_their_work(office, custody):
    read = custody.tool("read")(lambda agent: agent)
    with custody.run("go") as run, ThreadPoolExecutor(1) as pool:
        with run.delegate("helper"):
            assert pool.submit(carry(read), "helper").result() == "helper"
        pool.submit(carry(read), "clerk").result()
        with pytest.raises(DeniedError, match="carry"):
            pool.submit(read, "nobody").result()
        pool.submit(run.tool("read")(lambda agent: agent), "clerk").result()
    assert [(a["agent"], a["arguments"]["agent"]) for a in office.actions(run.id)] == [
        (agent, agent) for agent in ("helper", "clerk", "clerk")
    ]


def test_concurrent_tasks_keep_their_own_runs_on_each_loop(office, token):
    custody = AsyncCustody(office.url, token)
    read = custody.tool("read")(lambda run: run)

    @custody.tool
    async def note(run):
        await asyncio.sleep(0)

    async def work():
        async with custody.run("go") as run, run.delegate("helper"):
            await asyncio.gather(note(run.id), asyncio.to_thread(read, run.id))
        return run.id

    async def several():
        return await asyncio.gather(work(), work(), work())

    for run in [*asyncio.run(several()), *asyncio.run(several())]:
        assert_matches(office.actions(run), [{"agent": "helper", "arguments": {"run": run}}] * 2)


def test_a_delegate_uses_its_own_authority_with_a_tool_that_it_was_handed(custody):
    with custody.run("go") as run:
        note = run.tool("note")(never)
        with run.delegate("helper", tools=["read"]), pytest.raises(DeniedError) as denial:
            note()
    assert denial.value.reason == "outside-grant"


def test_judges_every_argument_by_name(office, custody):
    class Colour(enum.Enum):
        RED = "red"

    class Payee(pydantic.BaseModel):
        account: str = pydantic.Field(exclude=True)

    @dataclass
    class Line:
        amount: Decimal
        due: datetime.date

    class Books:
        @custody.tool("note", omit=["connection"])
        def note(self, connection, payee, /, *lines, colour=Colour.RED, **more):
            return connection, payee, lines, colour, more

    connection, payee, line = object(), Payee(account="IE1"), Line(Decimal("12.50"), datetime.date(2030, 1, 2))
    with custody.run("go") as run:
        assert Books().note(connection, payee, line, memo=None) == (
            connection,
            payee,
            (line,),
            Colour.RED,
            {"memo": None},
        )
    assert office.actions(run.id)[0]["arguments"] == {
        "payee": {"account": "IE1"},
        "lines": [{"amount": 12.5, "due": "2030-01-02"}],
        "colour": "red",
        "memo": None,
    }


def circular():
    items = []
    items.append(items)
    return items


ODD = [float("nan"), Decimal("0.1234567890123456789"), 2**53 + 1, b"x", {1}, {1: 2}, "\ud800", object(), circular()]


@pytest.mark.parametrize("value", ODD, ids=lambda value: type(value).__name__)
def test_refuses_an_argument_that_json_cannot_hold_and_records_such_a_result(office, custody, value):
    with custody.run("go") as run:
        with pytest.raises(CustodyError) as refusal:
            run.call("note", never, {"value": value})
        assert run.call("note", lambda: value) is value
    assert refusal.value.code == "invalid-input"
    [action] = office.actions(run.id)
    assert action["outcome"] == "ok"
    assert "notRecorded" not in str(action["result"])


def test_records_an_outcome_whose_large_result_never_gets_through(office, token, proxy):
    proxy.fault, result = "drops large", "word " * 100_000
    with Custody(proxy.url, token) as custody, custody.run("go") as run:
        assert run.call("note", lambda: result) is result
        with pytest.raises(PendingError):
            run.propose("move", {"cents": 3}, timeout=0)
    stop = threading.Event()
    proxy.before_answer = lambda path: path.endswith("/outcome") and stop.set()
    Custody(proxy.url, office.committer).commit({"move": lambda cents: result}, stop=stop)
    assert [(action["outcome"], list(action["result"])) for action in office.actions(run.id)] == [
        ("ok", ["notRecorded"])
    ] * 2


def test_the_tool_gets_what_was_approved_whatever_the_caller_changes(office, custody):
    payee = {"account": "IE1"}

    def approve_and_swap(pending):
        office.approve(pending.id)
        payee["account"] = "LT9"

    with custody.run("go"):
        assert custody.tool("pay", on_pending=approve_and_swap)(lambda payee: payee)(payee) == {"account": "IE1"}


def test_refuses_what_would_make_the_record_untrue(custody):
    def notes():
        def update(): ...

        return update

    def bank():
        def update(): ...

        return update

    custody.tool(notes())
    custody.tool(notes())
    with pytest.raises(CustodyError, match='would both be "update"'):
        custody.tool(bank())
    with pytest.raises(TypeError, match="generator"):
        custody.tool("read")(lambda: (yield))
    with (
        custody.run("go") as run,
        pytest.raises(TypeError, match='"tool" is not an option'),
        run.delegate("helper", tool=["read"]),
    ):
        never()


def test_gives_a_tools_stop_iteration_back_unchanged(custody):
    with custody.run("go") as run, pytest.raises(StopIteration):
        run.call("read", lambda: next(iter(())))


def test_a_cancelled_tool_is_unknown_and_a_cancelled_wait_runs_nothing(office, token):
    async def main():
        reached = asyncio.Event()

        async def hang():
            reached.set()
            await asyncio.Event().wait()

        async with AsyncCustody(office.url, token) as custody, custody.run("go") as run:
            for tool, code in ("note", hang), ("pay", never):
                reached.clear()
                call = asyncio.create_task(run.call(tool, code, on_pending=lambda _: reached.set()))
                await reached.wait()
                call.cancel()
                with pytest.raises(asyncio.CancelledError):
                    await call
        return run.id

    assert_matches(office.actions(asyncio.run(main())), [{"outcome": "unknown"}, {"outcome": "pending"}])


def test_a_call_that_is_cancelled_while_it_is_admitted_ends_as_never_run(office, token, proxy):
    async def main():
        async with AsyncCustody(proxy.url, token) as custody, custody.run("go") as run:
            loop, call = asyncio.get_running_loop(), asyncio.create_task(run.call("send", never))
            proxy.before_answer = lambda path: path == "/v1/actions" and loop.call_soon_threadsafe(call.cancel)
            with pytest.raises(asyncio.CancelledError):
                await call
        return run.id

    assert_matches(office.actions(asyncio.run(main())), [{"verdict": "allowed", "outcome": "error"}])


def test_forked_workers_each_get_their_own_verdict(office, custody):
    def work(tool, is_allowed):
        for _ in range(10):
            try:
                assert run.call(tool, lambda: is_allowed)
            except DeniedError:
                assert not is_allowed

    with custody.run("go") as run:
        calls = [("read", True), ("shred", False)] * 2
        workers = [multiprocessing.get_context("fork").Process(target=work, args=call) for call in calls]
        for worker in workers:
            worker.start()
        for worker in workers:
            worker.join()
    assert [worker.exitcode for worker in workers] == [0] * 4
    assert sorted(action["outcome"] for action in office.actions(run.id)) == ["denied"] * 20 + ["ok"] * 20


def test_sends_nothing_to_the_proxy_of_the_environment(office, token, proxy, monkeypatch):
    async def main():
        async with AsyncCustody(office.url, token) as custody, custody.run("go") as run:
            return await run.call("read", lambda: "read")

    proxy.fault = "down"
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("http_proxy", proxy.url)
    with Custody(office.url, token) as custody, custody.run("go") as run:
        assert run.call("read", lambda: "read") == asyncio.run(main()) == "read"


def test_an_empty_token_is_not_replaced_by_another(office, custody, token, monkeypatch):
    monkeypatch.setenv("CUSTODY_TOKEN", token)
    with custody.run("go") as run:
        for opening in Custody(office.url, "").run("go"), custody.run("go", token=""), custody.join(run.headers(), ""):
            with pytest.raises(CustodyError, match="needs a token"), opening:
                never()


def test_a_lost_reply_has_no_second_effect(office, token, proxy):
    ran = []
    with Custody(proxy.url, token) as custody, custody.run("go") as run:
        proxy.fault = "loses one reply"
        run.call("note", lambda: ran.append(current_action().id))
    assert proxy.fault is None
    assert ran == [action["id"] for action in office.actions(run.id)]
    assert len(ran) == 1


def test_a_wait_outlasts_an_outage(office, token, proxy, caplog):
    def go_down(pending):
        proxy.fault = "down"
        office.approve(pending.id)

    def come_back(_record):
        proxy.fault = None
        return True

    caplog.handler.addFilter(come_back)
    try:
        with Custody(proxy.url, token) as custody, custody.run("go") as run:
            assert run.call("pay", lambda: "paid", on_pending=go_down) == "paid"
    finally:
        caplog.handler.removeFilter(come_back)
    assert "waits for Custody to return" in caplog.text


def test_gives_the_result_when_the_outcome_cannot_be_recorded(token, proxy, caplog):
    proxy.fault, proxy.only = "down", "/outcome"
    with Custody(proxy.url, token) as custody, custody.run("go") as run:
        assert run.call("note", lambda: "noted") == "noted"
    assert 'ended as "ok", which could not be recorded' in caplog.text


def test_names_what_is_wrong_with_a_connection(office, token):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        for url, given, code, words in [
            (None, token, "invalid-input", "CUSTODY_SERVER"),
            (office.url, None, "unauthenticated", "CUSTODY_TOKEN"),
            (office.url, token[:-4] + "0000", "unauthenticated", "token"),
            (f"http://127.0.0.1:{unused.getsockname()[1]}", token, "unavailable", "could not be reached"),
        ]:
            with pytest.raises(CustodyError, match=words) as failure, Custody(url, given).run("go"):
                never()
            assert failure.value.code == code


def test_the_token_of_a_run_opens_no_other(custody, token):
    with custody.run("go") as run:
        assert run.token != token
        with pytest.raises(CustodyError, match="bound to one run"), custody.run("again", token=run.token):
            never()
        with custody.join(run.headers()) as joined:
            assert joined.token == run.token


def test_keeps_the_trace_and_shows_no_token(custody):
    trace = "4bf92f3577b34da6a3ce929d0e0e4736"
    with custody.run("go", traceparent=f"00-{trace}-00f067aa0ba902b7-01") as run:
        assert run.headers()["traceparent"].startswith(f"00-{trace}-")
        assert run.token not in f"{run!r} {run.headers()} {vars(run)}"


@pytest.mark.parametrize("is_async", [False, True])
def test_a_committer_that_is_stopped_finishes_what_it_took(office, custody, is_async):
    started, stop, keys = threading.Event(), threading.Event(), []

    def move(cents):
        keys.append(current_action().id)
        started.set()
        stop.wait()
        return cents

    async def commit_until_stopped():
        async with AsyncCustody(office.url, office.committer) as committer:
            committing = asyncio.create_task(committer.commit({"move": move}))
            await asyncio.to_thread(started.wait)
            committing.cancel()
            stop.set()
            await asyncio.wait([committing])

    with custody.run("go") as run, pytest.raises(PendingError) as pending:
        run.propose("move", {"cents": 3}, timeout=0)
    if is_async:
        asyncio.run(commit_until_stopped())
    else:
        threading.Thread(target=lambda: started.wait() and stop.set()).start()
        Custody(office.url, office.committer).commit({"move": move}, stop=stop)
    assert keys == [pending.value.id]
    assert_matches(office.actions(run.id), [{"outcome": "ok", "result": 3}])


def test_an_inner_tools_no_effect_speaks_only_for_that_tool(office):
    office.apply(
        """
agents:
  clerk: { tools: [pay, note] }
tools:
  pay: { effect: write, blastRadius: external, risk: 0 }
  note: { effect: write, blastRadius: external, risk: 0 }
"""
    )
    with Custody(office.url, office.grant("clerk")) as custody, custody.run("go") as run:

        @custody.tool
        def note():
            raise NoEffectError("The books are closed.")

        with pytest.raises(NoEffectError):
            custody.tool("pay")(lambda: note())()
    assert [action["outcome"] for action in office.actions(run.id)] == ["unknown", "error"]


def passing_on(function):
    return functools.wraps(function)(lambda *args, **kwargs: function(*args, **kwargs))


def test_a_returned_generator_does_its_work_within_the_action(office, custody):
    def rows(last):
        yield "first"
        yield 1 / last

    async def streamed(last):
        for row in rows(last):
            yield row

    async def stream(last):
        async def code():
            return streamed(last)

        return [row async for row in await custody.tool("read")(code)()]

    with custody.run("go") as run:
        assert list(run.call("read", rows, {"last": 2})) == asyncio.run(stream(2)) == ["first", 0.5]
        with pytest.raises(ZeroDivisionError):
            custody.tool("read")(passing_on(rows))(0)
        with pytest.raises(ZeroDivisionError):
            asyncio.run(stream(0))
    assert_matches(
        office.actions(run.id), [{"outcome": "ok", "result": ["first", 0.5]}] * 2 + [{"outcome": "error"}] * 2
    )


def test_awaits_a_coroutine_from_a_plain_wrapper_or_a_callable_object(office, custody):
    async def read(order):
        return order

    class Reader:
        async def __call__(self, order):
            return order

    async def work():
        return [await custody.tool("read")(code)("A17") for code in (passing_on(read), Reader())]

    with custody.run("go") as run:
        assert asyncio.run(work()) == ["A17", "A17"]
    assert_matches(office.actions(run.id), [{"outcome": "ok", "result": "A17"}] * 2)


def test_names_the_key_that_keeps_a_mapping_from_being_judged(custody):
    with custody.run("go") as run, pytest.raises(CustodyError, match=r"arguments\.lines is a mapping with a key that"):
        run.call("read", never, {"lines": {1: "a"}})
