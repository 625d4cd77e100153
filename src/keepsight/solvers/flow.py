"""Min-cost flow through nodes that each carry one path at most (Zhang et al., 2008), as one assignment.

Each node's exit is matched to the entrance of the node that follows it, or to its own if no path uses it.
"""

import numpy as np

from keepsight.core.arrays import Array
from keepsight.solvers.assignment import NONE, best_pairs


def cheapest_paths(
    node_costs: Array, tails: Array, heads: Array, link_costs: Array, path_cost: float
) -> tuple[Array, Array]:
    """Each node's successor or NONE, and whether a path uses it. The links must form no cycle."""
    nodes = np.arange(len(node_costs))
    exits, entrances = np.concatenate([tails, nodes]), np.concatenate([heads, nodes])
    savings = path_cost + np.concatenate([-link_costs, node_costs])  # against a path for every node
    order = np.argsort(exits, kind="stable")
    order = order[savings[order] > 0]
    chosen = order[best_pairs(exits[order], entrances[order], savings[order])]
    successors = np.full(len(nodes), NONE)
    successors[exits[chosen]] = entrances[chosen]
    used = successors != nodes
    return np.where(used, successors, NONE), used
