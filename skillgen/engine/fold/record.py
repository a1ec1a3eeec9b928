"""How the facts of the record change the state."""

from skillgen.engine import facts
from skillgen.engine.state import State
from skillgen.engine.units import Gate


def apply_fact(state: State, fact: facts.Fact) -> None:
    match fact:
        case facts.Landed():
            _landed(state, fact)
        case facts.Reopened(tasks, broken):
            for id in tasks:
                state.ticks.pop(id, None)
            state.deferred.difference_update(tasks)
            state.broken.update(tasks if broken else ())
            state.opted.update(tasks)
        case facts.Reaffirmed(task, terms, requirements) if task in state.ticks:
            state.ticks[task] = state.ticks[task]._replace(terms=terms, requirements=requirements)
        case facts.Retired(command):
            state.retired.add(command)
        case facts.Deferred(task, terms):
            state.deferred.add(task)
            state.deferred_as[task] = terms
        case facts.Advisory(command):
            state.advisory.add(command)
        case facts.Judged():
            _judged(state.gates[fact.gate], fact)
        case facts.Accepted(key, subject):
            gate = state.gates[key]
            gate.passed.add(subject)
            gate.heard, gate.mended, gate.findings = True, True, []
        case facts.Granted(key, rounds):
            state.gates[key].granted += rounds
            state.gates[key].heard = True
        case facts.Followed(keys, tasks):
            state.follow_ups.update(tasks)
            state.followed = fact
            for key in keys:
                state.gates[key].mended = True
        case facts.Based(requirements):
            state.bases = requirements | state.bases
        case facts.Owed():
            state.owed[fact.debt] = fact
        case facts.Paid():
            state.paid.append(fact)
        case facts.Carried(debts):
            state.carried.update(debts)
        case facts.Spent():
            state.spent.append(fact)


def _landed(state: State, landed: facts.Landed) -> None:
    state.landings.append(landed)
    if landed.what == "wave":
        state.waves.append(landed)
    elif landed.reverses:
        state.waves = [wave for wave in state.waves if wave.id not in landed.reverses]
    elif landed.what == "rollback":  # Format 1 has only the number.
        state.waves = [wave for wave in state.waves if wave.wave <= landed.wave]
    for tick in landed.ticks:
        state.ticks[tick.task] = tick
        state.tick_landings[tick.task] = landed
        state.deferred.discard(tick.task)
        state.tasks[tick.task].vouched_for = ""
        state.tasks[tick.task].failures = []
        state.tasks[tick.task].revised = []


def _judged(gate: Gate, verdict: facts.Judged) -> None:
    gate.outcome, gate.subject, gate.judged_at = verdict.outcome, verdict.subject, verdict.at
    gate.mended = gate.heard = False
    gate.rounds += 1
    if verdict.outcome == "pass":
        gate.passed.add(verdict.subject)
    else:
        gate.failures += 1
