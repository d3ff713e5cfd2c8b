"""Finds points and heights whose distances match round trips. Only this file needs numpy.

Time and memory grow with the number of links; nothing here holds all pairs.
"""

from __future__ import annotations

import heapq
import math
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..fleet.coordinate_entries import DIMENSIONS

LANDMARKS = 16
STEPS = 400
FIRST_STEP = 0.2  # lengths are in units of a long link of the island
LAST_STEP = 0.0003
NOISE = 0.015  # below this relative error the loss is a square
SHRINKAGE = 0.6
HEIGHT_COST = 1.5  # or a node with only long links would rise above the middle, and not find its site
BLOCK = 1 << 20  # distances held at once in a search for neighbours


@dataclass(frozen=True)
class Graph:
    """Link i joins nodes a[i] and b[i], and takes rtt[i]."""

    size: int
    a: np.ndarray
    b: np.ndarray
    rtt: np.ndarray

    def summed(self, at_a: np.ndarray, at_b: np.ndarray) -> np.ndarray:
        return np.bincount(self.a, at_a, self.size) + np.bincount(self.b, at_b, self.size)


def embed(
    island_sizes: Sequence[int], ends: Sequence[tuple[int, int]], rtts: Sequence[float]
) -> Iterator[tuple[list[float], float, float]]:
    """Each node's point, height and mean relative error. Nodes are numbered island by island."""
    a, b = np.ascontiguousarray(np.array(ends).T)
    graph = Graph(sum(island_sizes), a, b, np.array(rtts))
    points, unit = _first_guess(graph, island_sizes)
    unmeasured = 1 - len(ends) / sum(math.comb(size, 2) for size in island_sizes)  # the share of pairs to predict
    points, heights = _descend(Graph(graph.size, a, b, graph.rtt / unit[a]), points, SHRINKAGE * unmeasured)
    points, heights = points * unit, heights * unit
    estimate = np.linalg.norm(points[:, a] - points[:, b], axis=0) + heights[a] + heights[b]
    error, ones = np.abs(estimate / graph.rtt - 1), np.ones(len(a))
    mean_error = graph.summed(error, error) / graph.summed(ones, ones)
    return zip(points.T.tolist(), heights.tolist(), mean_error.tolist(), strict=True)


def closest(vectors: Sequence[Sequence[float]], heights: Sequence[float], count: int) -> Iterator[list[int]]:
    """For each point, the numbers of the `count` nearest ones, itself included, nearest first."""
    points, lift = np.array(vectors), np.array(heights)
    squares = (points**2).sum(axis=1)
    rows, last = max(1, BLOCK // len(points)), min(count, len(points)) - 1
    for start in range(0, len(points), rows):
        block = slice(start, start + rows)
        distance = np.sqrt(np.maximum(squares[block, None] + squares - 2 * points[block] @ points.T, 0)) + lift
        nearest = np.argpartition(distance, last, axis=1)[:, : last + 1]
        order = np.take_along_axis(distance, nearest, axis=1).argsort(axis=1, kind="stable")
        yield from np.take_along_axis(nearest, order, axis=1).tolist()


def _first_guess(graph: Graph, island_sizes: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
    """Landmark scaling of shortest paths, so that no site starts torn apart. Also each node's unit of length."""
    neighbours: list[list[tuple[int, float]]] = [[] for __ in range(graph.size)]
    for a, b, rtt in zip(graph.a.tolist(), graph.b.tolist(), graph.rtt.tolist(), strict=True):
        neighbours[a].append((b, rtt))
        neighbours[b].append((a, rtt))
    chance = random.Random(0)  # unlike numpy's, this stream is the same in every release
    points = np.array([[chance.random() - 0.5 for __ in range(graph.size)] for __ in range(DIMENSIONS)]) * 0.05
    unit = np.empty(graph.size)
    start = 0
    for size in island_sizes:
        island = range(start, start + size)
        every = np.array([rtt for node in island for __, rtt in neighbours[node]])
        unit[island] = length = max(np.quantile(every, 0.75), every.mean())
        landmarks = sorted(island, key=lambda __: chance.random())[:LANDMARKS]
        axes = _scaled(np.array([_shortest_paths(neighbours, island, mark) for mark in landmarks]) / length)
        points[: len(axes), island] += 0.6 * axes  # paths detour, and heights take a share
        start += size
    return points, unit


def _shortest_paths(neighbours: Sequence[Sequence[tuple[int, float]]], island: range, origin: int) -> list[float]:
    best = dict.fromkeys(island, math.inf)
    best[origin] = 0.0
    queue = [(0.0, origin)]
    while queue:
        length, node = heapq.heappop(queue)
        if length == best[node]:
            for peer, rtt in neighbours[node]:
                if (longer := length + rtt) < best[peer]:
                    best[peer] = longer
                    heapq.heappush(queue, (longer, peer))
    return list(best.values())


def _scaled(paths: np.ndarray) -> np.ndarray:
    """Classical scaling from a few rows of the matrix of distances: the longest axes first."""
    products = -(paths**2) / 2
    products -= products.mean(axis=0)
    products -= products.mean(axis=1, keepdims=True)
    __, strengths, axes = np.linalg.svd(products, full_matrices=False)
    landmarks, nodes = paths.shape
    return (axes * np.sqrt(strengths * math.sqrt(nodes / landmarks))[:, None])[:DIMENSIONS]


def _descend(graph: Graph, points: np.ndarray, shrinkage: float) -> tuple[np.ndarray, np.ndarray]:
    """Adam, with one step size for each point and one for its height."""
    shortest = np.full(graph.size, np.inf)
    for end in (graph.a, graph.b):
        np.minimum.at(shortest, end, graph.rtt)
    heights = shortest / 5
    last_step = min(LAST_STEP, float(np.quantile(shortest, 0.1)) / 100)
    momentum, energy = np.zeros((DIMENSIONS + 1, graph.size)), np.zeros((2, graph.size))
    for done in range(STEPS):
        step = FIRST_STEP * (last_step / FIRST_STEP) ** (done / STEPS)
        slope = _slope(graph, points, heights, blur=step)
        slope[:-1] += shrinkage * _flattening(points)
        slope[-1] += shrinkage * HEIGHT_COST
        momentum += 0.1 * (slope - momentum)
        energy += 0.05 * (np.array([(slope[:-1] ** 2).mean(axis=0), slope[-1] ** 2]) - energy)
        pace = step / (np.sqrt(energy / (1 - 0.95 ** (done + 1))) + 1e-9)
        points = points - pace[0] * momentum[:-1]
        # With a negative height a node could drift out of its room to fit the jitter of its long links.
        heights = np.maximum(heights - pace[1] / 2 * momentum[-1], 0)
    return points, heights


def _slope(graph: Graph, points: np.ndarray, heights: np.ndarray, blur: float) -> np.ndarray:
    """Of a loss on log(estimate / rtt) that grows like its size, and ever slower for an outlier.

    `blur` hides lengths below the step: the huge slope of a short link would stall its nodes for the rest of the run.
    """
    spans = points.take(graph.a, axis=1) - points.take(graph.b, axis=1)
    length = np.sqrt(np.einsum("ij,ij->j", spans, spans) + 1e-18)
    estimate = np.maximum(length + heights[graph.a] + heights[graph.b], 0.3 * graph.rtt) + blur
    miss = np.log(estimate / (graph.rtt + blur))
    pull = miss / (np.sqrt(miss**2 + NOISE**2) * (1 + np.abs(miss)) * estimate)
    spans *= pull / length
    return np.array([*(graph.summed(axis, -axis) for axis in spans), graph.summed(pull, pull)])


def _flattening(points: np.ndarray) -> np.ndarray:
    """The slope of the nuclear norm. It flattens the axes that the links do not need, which would only fit noise."""
    centred = points - points.mean(axis=1, keepdims=True)
    variances, axes = np.linalg.eigh(np.einsum("in,jn->ij", centred, centred) / centred.shape[1])
    return np.einsum("ij,jn->in", axes / np.sqrt(np.maximum(variances, 0) + 1e-4) @ axes.T, centred)
