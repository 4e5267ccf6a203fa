"""The scenarios that the TypeScript client runs too. test/scenarios/clients.yaml explains them."""

import asyncio
import dataclasses
import inspect
import re
from contextlib import asynccontextmanager

import pytest

from agent_custody import AsyncCustody, Custody, NoEffectError, UnknownOutcomeError, current_action
from local_server import serving
from office import Office, assert_matches, scenarios

DATA = scenarios("clients.yaml")


async def settled(value):
    return await value if inspect.isawaitable(value) else value


@asynccontextmanager
async def entered(manager):
    if hasattr(manager, "__aenter__"):
        async with manager as value:
            yield value
    else:
        with manager as value:
            yield value


def in_python(options):
    named = {re.sub("[A-Z]", lambda capital: f"_{capital[0].lower()}", name): item for name, item in options.items()}
    if "expires_in_ms" in named:
        named["expires_in"] = named.pop("expires_in_ms") / 1000
    return named


def act(does, result):
    if does == "throw":
        raise OSError("The disk is full.")
    if does == "doubt":
        raise UnknownOutcomeError("The line went dead.")
    if does == "decline":
        raise NoEffectError("The bank is closed.")
    return result


class Player:
    def __init__(self, office, kind):
        self.office, self.kind = office, kind
        self.ran, self.ids = [], {}

    def filled(self, value):
        if isinstance(value, dict):
            return {key: self.filled(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.filled(item) for item in value]
        return self.ids[value[1:]] if isinstance(value, str) and value.startswith("$") else value

    async def play(self, custody, steps):
        for written in steps:
            step = {key: value if key == "steps" else self.filled(value) for key, value in written.items()}
            try:
                given = await self.take(custody, step)
            except AssertionError:
                raise
            except Exception as error:
                if "fails" not in step:
                    raise
                seen = {name: getattr(error, name, None) for name in ("code", "reason")}
                assert_matches(seen | {"message": str(error)}, step["fails"])
            else:
                assert "fails" not in step
                if "gives" in step:
                    assert_matches(given, step["gives"])

    async def take(self, custody, step):
        run = custody.current()
        verb, subject = next(iter(step.items()))
        options = in_python(step.get("with", {}))
        key = f"{run.id}/{subject}"
        match verb:
            case "call" | "propose":
                return await self.call(run, verb, subject, step, options)
            case "outcomeOf":
                return dataclasses.asdict(await settled(custody.outcome_of(subject, token=run.token)))
            case "decide":
                self.name(step, await settled(run.decide(**in_python(subject))))
            case "reply":
                self.name(step, await settled(run.reply(subject)))
            case "handoff" if "steps" not in step:
                self.name(step, await settled(run.handoff(subject, **options)))
            case "delegate" | "handoff":
                async with entered((run.delegate if verb == "delegate" else run.continue_as)(subject, **options)):
                    await self.play(custody, step["steps"])
            case "claim":
                async with entered(run.state.claim(key)):
                    await self.play(custody, step["steps"])
            case "handOn":
                run.headers()
                self.handed = run
            case "join":
                await self.join(run if subject == "here" else getattr(self, subject), step["steps"])
            case "read" | "write":
                doing = run.state.read(key) if verb == "read" else run.state.write(key, step["value"], **options)
                record = await settled(doing)
                self.name(step, record.id)
                return record._asdict()
            case "revoke":
                self.office.revoke(**{subject: run.id if subject == "run" else run.grant})
            case "approve":
                self.office.approve(subject)
            case _:
                pytest.fail(f"There is no step called {verb}.")

    async def join(self, sender, steps):
        async with entered(self.kind(self.office.url)) as other, entered(other.join(sender.headers(), sender.token)):
            await self.play(other, steps)

    async def call(self, run, verb, tool, step, options):
        meanwhile = [next(iter(each.items())) for each in step.get("whenPending", [])]

        def code(**arguments):
            self.ran.append([tool, arguments])
            self.name(step, current_action().id)
            return act(step.get("does"), "done")

        async def on_pending(pending):
            self.name(step, pending.id)
            for what, how in meanwhile:
                if what in ("approve", "reject"):
                    getattr(self.office, what)(pending.id, how)
                elif what == "revoke":
                    self.office.revoke(run=run.id)
                elif what == "commit":
                    await self.commit(tool, how)

        options |= {"on_pending": on_pending, "timeout": 0 if ("giveUp", True) in meanwhile else 60}
        if verb == "call":
            return await settled(run.call(tool, code, step["arguments"], **options))
        return dataclasses.asdict(await settled(run.propose(tool, step["arguments"], **options)))

    async def commit(self, tool, does):
        def handler(**arguments):
            self.ran.append(["committer", arguments])
            return act(does, "committed")

        async with entered(self.kind(self.office.url, self.office.committer)) as committer:
            await settled(committer.commit({tool: handler}, once=True))

    def name(self, step, id):
        self.ids[step.get("as")] = id


@pytest.fixture(scope="module", params=[Custody, AsyncCustody])
def kind(request):
    return request.param


@pytest.fixture(scope="module")
def office(kind, tmp_path_factory):
    """Each client has a ledger of its own, or the second would repeat a call that the first had left unknown."""
    with serving(tmp_path_factory.mktemp(kind.__name__)) as (url, admin):
        yield Office(url, admin)


@pytest.mark.parametrize("scenario", DATA["scenarios"], ids=lambda scenario: scenario["name"])
def test_scenario(office, kind, scenario):
    office.apply(DATA["contract"])
    player = Player(office, kind)

    async def play():
        async with (
            entered(kind(office.url, office.grant("clerk"))) as custody,
            entered(custody.run("Pay invoice 17.", channel="email")) as run,
        ):
            player.first = run
            await player.play(custody, scenario["steps"])
        if "afterwards" in scenario:
            await player.join(run, scenario["afterwards"])
        return run.id

    if kind is AsyncCustody:
        run = asyncio.run(play())
    else:
        # The blocking client must need no event loop, so nothing here may suspend.
        with pytest.raises(StopIteration) as done:
            play().send(None)
        run = done.value.value

    assert player.ran == scenario["ran"]
    assert_matches(office.actions(run), player.filled(scenario["actions"]))
    for name, chain in scenario.get("why", {}).items():
        assert_matches(office.why(player.ids[name]), player.filled(chain))
