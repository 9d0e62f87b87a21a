"""Artificial life: agents that earn energy by classifying segments, learn, mate and die.

There are no generations. Each day every agent is given some segments. A guess costs one unit of
energy, and the day's food is shared out among the right guesses. The food is limited, so the
population settles at the number that it can feed, which grows as the agents need fewer guesses.
Life ends after a season in which the first guesses were no better than in the season before.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fewwords.audio import Floats
from fewwords.engines.fuzzy.genome import NEUTRAL, Genome, blend, mutate, term_coupling
from fewwords.engines.fuzzy.matching import mean_truths, posteriors
from fewwords.engines.fuzzy.quantisation import Indices, QuantisedFeatures
from fewwords.engines.fuzzy.training_loop import TrainingTask

PHONEME_CELLS = 5 * 25
"""Parts times bands of a phoneme's definition. Larger definitions get a lower learning rate."""
SEASON_SEGMENTS = 10_000
SEASON_SEGMENTS_A_TAKE = 300
"""A season lasts for the larger of these two, so that it is long enough to show slow learning."""


@dataclass(eq=False)
class Agent:
    born_with: Genome
    energy: float
    age: int = 0

    def __post_init__(self) -> None:
        self.genome = blend([self.born_with])
        """A copy of `born_with`, which learning changes."""


@dataclass(frozen=True, kw_only=True)
class ArtificialLife:
    learning: bool = True
    inherit: bool = True
    """Whether children get what their parents learnt, or only what those were born with."""
    tell_answer: bool = False
    """Whether an agent that has run out of guesses is told the right entry."""
    guesses: int = 4
    """An agent tries at most this many of its best matches, in order."""
    exploration: int = 4
    """Random guesses after those. Without them, an entry that is never tried is never learnt."""
    segments_a_day: int = 32
    food: float = 800
    """The energy shared out each day."""
    birth_energy: float = 200
    """An agent mates when it has twice this, and gives this much to the child."""
    ageing: float = 1
    """The energy that a day costs, for each day already lived."""
    forgetting: float = 0.03
    """How fast definitions fade towards neutral, as a share of the learning rate."""
    mutation_share: float = 0.003
    mutation_size: float = 0.02
    least_gain: float | None = 0.005
    """The rise in the share of right first guesses that earns another season.

    With None, or with agents that do not learn, life goes on until the budget is spent.
    """

    def evolve(
        self, founders: Sequence[Genome], task: TrainingTask, rng: np.random.Generator
    ) -> Iterator[Sequence[Genome]]:
        agents = [Agent(genome, self.birth_energy) for genome in founders]
        season = max(SEASON_SEGMENTS, SEASON_SEGMENTS_A_TAKE * len(task.examples.labels))
        first_guesses: list[float] = []
        last_season = -np.inf
        while True:
            rewards = [self._live_a_day(agent, task, rng) for agent in agents]
            rights = [int(each.sum()) for each in rewards]
            for agent, right in zip(agents, rights, strict=True):
                agent.energy += self.food * right / max(sum(rights), 1)
            agents.sort(key=lambda agent: -agent.energy)
            agents = agents[:2] + [agent for agent in agents[2:] if agent.energy > 0]
            yield [agent.genome for agent in agents]
            first_guesses += [each[:, 0].mean() for each in rewards]
            if len(first_guesses) * self.segments_a_day >= season:
                this_season = float(np.mean(first_guesses))
                if self._has_stopped_learning(this_season - last_season):
                    return
                first_guesses, last_season = [], this_season
            if len(agents) == 2:
                # The last pair is spared and fed, or a bad day could end training.
                agents[0].energy, agents[1].energy = 2 * self.birth_energy, self.birth_energy
            ready = [agent for agent in agents if agent.energy >= 2 * self.birth_energy]
            agents += [self._mate(agent, agents, rng) for agent in ready]

    def _has_stopped_learning(self, gain: float) -> bool:
        return self.learning and self.least_gain is not None and gain < self.least_gain

    def _live_a_day(
        self, agent: Agent, task: TrainingTask, rng: np.random.Generator
    ) -> NDArray[np.bool]:
        """Returns which of the agent's guesses were right: (segments, tries)."""
        quantised, labels = task.draw(self.segments_a_day, rng)
        matches = task.score(agent.genome, quantised)
        best, rest = np.hsplit(np.argsort(-matches, axis=1), [self.guesses])
        order = np.hstack([best, rest[:, rng.permutation(rest.shape[1])[: self.exploration]]])
        rewards: NDArray[np.bool] = order == labels[:, None]
        guessed = rewards.any(axis=1)
        guesses = np.where(guessed, rewards.argmax(axis=1) + 1, order.shape[1])
        agent.energy -= guesses.sum() + self.ageing * agent.age
        agent.age += 1
        if self.learning:
            possible = _still_possible(order, rewards, matches.shape[1])
            if self.tell_answer:
                possible = np.arange(matches.shape[1]) == labels[:, None]
            before = posteriors(matches, agent.genome)
            after = posteriors(np.where(possible, matches, -np.inf), agent.genome)
            self._learn(agent.genome, quantised, after - before)
        return rewards

    def _learn(self, genome: Genome, quantised: QuantisedFeatures, error: Floats) -> None:
        """Raise the degrees of the true terms where `error` is positive, and lower them elsewhere.

        `error` is each entry's probability after the feedback, less that before it.
        """
        # Every band of every part adds to the score, so larger definitions need smaller steps.
        parts, bands = genome.levels.shape[:2]
        rate = genome.learning_rate * min(1, PHONEME_CELLS / (parts * bands))
        for degrees, truths in (
            (genome.levels, mean_truths(genome, quantised)),
            (genome.lengths, genome.length_terms[quantised.lengths]),
        ):
            terms = truths.shape[-1]
            spread = (truths.reshape(-1, terms) @ term_coupling(terms)).reshape(len(quantised), -1)
            change = (spread.T @ error).reshape(degrees.shape)
            degrees += rate * (change + self.forgetting * (NEUTRAL - degrees))
            degrees.clip(0, 1, out=degrees)

    def _mate(self, agent: Agent, agents: Sequence[Agent], rng: np.random.Generator) -> Agent:
        others = [other for other in agents if other is not agent]
        parents = (agent, others[rng.integers(len(others))])
        agent.energy -= self.birth_energy
        child = blend([parent.genome if self.inherit else parent.born_with for parent in parents])
        return Agent(mutate(child, self.mutation_share, self.mutation_size, rng), self.birth_energy)


def _still_possible(guesses: Indices, rewards: NDArray[np.bool], entries: int) -> NDArray[np.bool]:
    """The entries that could be right: the rewarded one, or else all that were not guessed."""
    possible = np.repeat(~rewards.any(axis=1, keepdims=True), entries, axis=1)
    np.put_along_axis(possible, guesses, rewards, axis=1)
    return possible
