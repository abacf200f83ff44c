"""Invented systems whose edges are known, on which the edge finders' settings are chosen.

Gene networks follow the DREAM challenges' description: mRNA and protein with Hill kinetics, and
noisy measurements. In a `kicked` experiment a third of the genes are perturbed for the first half
of each run, and the dynamics are noisy. In a `released` one, each run starts away from the steady
state and returns without noise, sampled five times as often.
"""

import numpy as np
import pandas as pd

import fcmlab

STEPS = 21


def random_network(rng, size, n_edges, hubs):
    """A random network of signed edges as [source, target]. With `hubs`, few sources have most."""
    appeal = rng.gamma(0.15, size=size) + 0.003 if hubs else np.ones(size)
    chances = (appeal[:, None] * (1 - np.eye(size))).ravel()
    network = np.zeros((size, size))
    places = rng.choice(size * size, n_edges, replace=False, p=chances / chances.sum())
    network.flat[places] = rng.choice([-1, 1], n_edges) * rng.uniform(0.25, 1, n_edges)
    return network


def gene_network(rng, size, n_edges, runs, hubs=False, kicked=True):
    """A random network as [source, target], and a table of `runs` runs of its mRNA levels."""
    network = random_network(rng, size, n_edges, hubs)
    sources, targets = np.nonzero(network)
    effects = np.zeros((n_edges, size))
    effects[np.arange(n_edges), targets] = network[sources, targets]
    half, order = rng.uniform(0.01, 1, n_edges), rng.normal(2, 2, n_edges).clip(1, 10)
    decay, protein_decay = np.log(2) / rng.normal(27.5, 7.5, (2, size)).clip(5, 50)
    basal = rng.uniform(0.3, 0.7, size) - network.sum(axis=0) / 2
    if kicked:
        kicks = rng.uniform(-1, 1, (runs, size)) * (rng.uniform(size=(runs, size)) < 1 / 3)
        interval, kick_start, kick_end, jitter = 50, 0, 500, 0.05
    else:
        kicks = rng.normal(0, 0.25, (runs, size))
        interval, kick_start, kick_end, jitter = 10, -500, 0, 0.0
    rna, protein, rows = np.full((runs, size), 0.5), np.full((runs, size), 0.5), []
    for time in range(-500, interval * STEPS, 5):
        if time >= 0 and time % interval == 0:
            rows.append(rna)
        bound = 1 - 1 / (1 + (protein[:, sources] / half) ** order)
        activation = basal + bound @ effects + kicks * (kick_start <= time < kick_end)
        activation = activation.clip(0.02, 1)
        noise = jitter * np.sqrt(5 * decay * (activation + rna)) * rng.normal(size=rna.shape)
        rna = (rna + 5 * decay * (activation - rna) + noise).clip(0)
        protein = protein + 5 * protein_decay * (rna - protein)
    values = np.stack(rows, axis=1)
    if kicked:
        values = values * rng.lognormal(0, 0.075, values.shape)
    values = values + rng.normal(0, 0.025 if kicked else 0.05, values.shape)
    return network, as_frame(values.clip(0))


def as_frame(values):
    """A DataFrame with a row for each run and step, from an array of (run, step, concept)."""
    runs, steps, size = values.shape
    index = pd.MultiIndex.from_product([range(runs), range(steps)], names=["run", "step"])
    return pd.DataFrame(values.reshape(-1, size), index, [f"G{i + 1}" for i in range(size)])


def noisy_map(rng, size, density, runs, steps, noise, rule="modified", steepness=1.0):
    """A random map without hubs, and the problem of its noisy runs from random starts."""
    weights = rng.uniform(-1, 1, (size, size)) * (rng.uniform(size=(size, size)) < density)
    np.fill_diagonal(weights, 0)
    inference, states = fcmlab.Inference(rule, "sigmoid", steepness), [rng.random((runs, size))]
    for _ in range(steps):
        states.append(inference.step(states[-1], weights))
    seen = np.stack(states, axis=1) + rng.normal(0, noise, (runs, steps + 1, size))
    before, after = seen[:, :-1].reshape(-1, size), seen[:, 1:].reshape(-1, size)
    return weights, fcmlab.transition_problem(before, after, rule, steepness)
