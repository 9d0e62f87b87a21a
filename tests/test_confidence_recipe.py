import numpy as np

from fewwords.engines.embedding import bundle
from fewwords.engines.embedding.confidence.features import Features
from fewwords.engines.embedding.confidence.model import TERMS
from recipes.confidence import sources
from recipes.confidence.fitting import FACTORS, RAISING, UNBIASED, fit, named
from recipes.confidence.trials import Trial

BENCHMARK_LOCALES = {"English": "en", "Gujarati": "gu-IN", "Lithuanian": "lt", "Malayalam": "ml"}


def known_model(rng):
    """Each factor weighs its own features, by 1 to 2 in the direction that the recipe allows."""
    weights = rng.uniform(1, 2, (len(FACTORS), len(TERMS))) * [
        1 if term in RAISING else -1 for term in TERMS
    ]
    weights[:, -1] = 2
    return named(weights)


def trials_of(model, count, rng):
    """The features are off centre and not of unit spread, so `fit` must undo its scaling."""
    features = [Features(*row) for row in rng.normal(0.2, 0.7, (count, len(Features._fields)))]
    verdicts = rng.random(count) < model.probabilities(features)
    return [Trial("a corpus", "word", *each) for each in zip(features, verdicts, strict=True)]


def test_no_word_corpus_is_in_a_language_of_the_benchmarks():
    assert sources.WORD_CORPORA
    assert not sources.WORD_CORPORA.keys() & BENCHMARK_LOCALES.keys()


def test_sentences_in_the_languages_of_the_benchmarks_are_held_out(tmp_path):
    for locale in (*BENCHMARK_LOCALES.values(), "fr", "sv-SE"):
        (tmp_path / locale / "clips").mkdir(parents=True)
        (tmp_path / locale / "clips/1.mp3").touch()
    assert [path.parts[-3] for path in sources.sentence_paths(tmp_path)] == ["fr", "sv-SE"]


def test_fitting_recovers_a_known_model(monkeypatch):
    monkeypatch.setattr("recipes.confidence.fitting.PENALTY", 1)  # which biases it less
    rng = np.random.default_rng(0)
    known = known_model(rng)
    found = fit(trials_of(known, 40_000, rng))
    # Factors share features, so their weights can trade places. What matters is their product.
    features = [trial.features for trial in trials_of(known, 2_000, rng)]
    errors = np.subtract(found.probabilities(features), known.probabilities(features))
    assert np.abs(errors).mean() < 0.01
    assert not found.weights[known.weights == 0].any()


def test_fitting_never_lets_a_better_fit_lower_the_confidence():
    rng = np.random.default_rng(0)
    perverse = known_model(rng)
    perverse.weights[:, TERMS.index("fit")] *= -1
    assert not fit(trials_of(perverse, 2_000, rng)).weights[:, TERMS.index("fit")].any()


def test_the_bundled_weights_are_those_of_the_recipe():
    bundled = {name: tuple(weights) for name, weights in bundle.confidence().factors.items()}
    assert bundled == {
        name: tuple(own)
        for name, own in named(np.zeros((len(FACTORS), len(TERMS)))).factors.items()
    }


def test_a_tie_with_a_rival_is_an_even_chance():
    assert "bias" not in bundle.confidence().factors[UNBIASED]
