"""The number of waves, against the true minimum."""

import random
from itertools import combinations

from crew import graph_plan

from skillgen import compute_waves, parse_plan


def fewest_waves(needs, files, cap):
    """Breadth first over the sets of finished tasks."""
    frontier, waves = {frozenset()}, 0
    while frozenset(needs) not in frontier:
        waves += 1
        frontier = {
            done | set(wave)
            for done in frontier
            for size in range(1, cap + 1)
            for wave in combinations([id for id in needs if id not in done and done.issuperset(needs[id])], size)
            if not any(files[one] & files[other] for one, other in combinations(wave, 2))
        }
    return waves


def optimality(folder):
    yield "files that tasks draw from", "plans", "optimal", "most extra waves"
    for pool in (6, 12, 24):
        extra = []
        for seed in range(500):
            chance = random.Random(f"{pool} {seed}")
            ids = [f"T{n}" for n in range(chance.randint(4, 12))]
            density = chance.choice([0.1, 0.2, 0.3])
            needs = {id: [other for other in ids[:n] if chance.random() < density] for n, id in enumerate(ids)}
            files = {id: {f"f{n}.py" for n in chance.sample(range(pool), chance.randint(1, 2))} for id in ids}
            cap = chance.choice([2, 3, 4, 8])
            plan = parse_plan(graph_plan(needs, **{id: [f"files: {', '.join(sorted(files[id]))}"] for id in ids}))
            extra.append(len(compute_waves(plan, cap).waves) - fewest_waves(needs, files, cap))
        yield pool, len(extra), f"{extra.count(0) / len(extra):.1%}", max(extra)
