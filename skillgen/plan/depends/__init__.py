"""Stated dependencies: from the words of clauses and of the deps block to the boxes and sections that they name."""

from skillgen.plan.depends.names import Names
from skillgen.plan.depends.words import read_value
from skillgen.plan.tree import Node


def add_clauses(names: Names, node: Node) -> None:
    """Fill in a node's `depends` from its own clauses."""
    for clause in node.fields.clauses:
        named, unclear = read_value(names, clause, node)
        targets = names.outside(named, node)
        node.depends |= targets
        is_dependency = clause.labelled or bool(targets)
        if is_dependency and unclear:
            node.vague = True
            problem = f'"{unclear[:60]}" cannot be read as a dependency, so it gives no order'
            names.report(clause, "W002", f'{problem}; write task ids, or "none"')
        # "Depends on Phase 1", said within Phase 1, does not tell which of its neighbours it needs.
        if is_dependency and targets == named:
            node.states = True
