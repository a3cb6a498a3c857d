from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from prodromal.errors import InputError
from prodromal.models.domains.answers import Answers, Vocabulary
from prodromal.models.networks.domain_recipe import compact_bert
from prodromal.pipelines.studies.domains.crossing import cross_validate, network_recipe
from prodromal.pipelines.studies.domains.members import fit_member, predict_member
from prodromal.pipelines.studies.domains.settings import DomainsStudy, Network
from prodromal.pipelines.studies.domains.survey import Survey

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

from prodromal.models.networks.domain_bert import DomainBert  # noqa: E402
from prodromal.models.networks.domain_fitting import masked_loss  # noqa: E402


@pytest.fixture
def scrambled(invent):
    """A two-layer network with random weights throughout, and entries of which one is unseen."""
    torch.manual_seed(0)
    given, _ = invent(50, seed=0)
    vocabulary = Vocabulary.learn(given)
    network = DomainBert(vocabulary, compact_bert(8, 2, 2), 3, 2, domain_embeddings=True).eval()
    for weights in network.requires_grad_(False).parameters():
        weights.normal_(std=0.5)
    entries = torch.tensor(vocabulary.encode(given))[:4]
    entries[0, 5] = vocabulary.unseen
    return network, entries


def test_pooling_is_torchs_attention_over_each_domains_tokens(scrambled):
    network, entries = scrambled
    table, queries = network.tokens(), network.pooling.queries
    pooled = network.pooling(table, entries, network.tokens.entries_by_domain)
    for person, domain in np.ndindex(4, 3):
        own = entries[person, 4 * domain :][:4]
        tokens = table[own[own < len(table)]]
        expected = torch.nn.functional.scaled_dot_product_attention(queries, tokens, tokens)
        assert_allclose(pooled[person, domain], queries + expected, atol=1e-5)


def test_working_out_only_cls_gives_what_a_stock_bert_gives(scrambled):
    network, entries = scrambled
    config = transformers.BertConfig(
        **compact_bert(8, 2, 2), vocab_size=2, attn_implementation="eager"
    )
    stock = transformers.BertModel(config, add_pooling_layer=False).eval().requires_grad_(False)
    stock.load_state_dict(network.bert.state_dict())
    sequence = network.sequence(entries)
    assert sequence.shape[1] == 1 + 3 * (3 + 1)

    expected = stock(inputs_embeds=sequence, output_attentions=True)
    ours = network.bert(inputs_embeds=sequence).last_hidden_state
    assert_allclose(ours[:, 0], expected.last_hidden_state[:, 0], atol=1e-5)
    for layer, weights in enumerate(expected.attentions):
        on_second_domain = weights[:, :, 0, 5:8].sum(-1).mean(1)
        assert_allclose(network.attention(entries)[:, layer, 1], on_second_domain, atol=1e-5)


def test_someone_who_lacks_a_score_counts_towards_the_others():
    scores = torch.tensor([[1.0, np.nan], [3.0, 2.0]])
    # Each score has one more error, of 1.
    expected = (np.log((1 + 9 + 1) / 3) + np.log((4 + 1) / 2)) / 2
    assert masked_loss(torch.zeros(2, 2), scores) == pytest.approx(expected)


def test_a_network_that_learnt_nothing_predicts_exactly_the_mean(invent):
    (given, scores), held = invent(100, seed=0), np.arange(100) < 30
    scores[held] = 2 * np.nanmean(scores, axis=0) - scores[held]
    recipe = network_recipe(Network(epochs=1), domains=3)
    member = fit_member("network", given, scores, held, recipe, seed=0)
    assert (predict_member("network", member, given) == np.nanmean(scores, axis=0)).all()


def test_the_papers_configuration_starts_from_pretrained_weights_and_then_needs_none(
    invent, tmp_path
):
    config = transformers.BertConfig(**compact_bert(8, 1, 2), vocab_size=5)
    bert = transformers.BertModel(config)
    bert.save_pretrained(tmp_path)
    words = {
        word: place for place, word in enumerate(["[PAD]", "[UNK]", "[MASK]", "[SEP]", "[CLS]"])
    }
    transformers.BertTokenizer(vocab=words).save_pretrained(tmp_path)
    settings = {"pretrained": str(tmp_path), "epochs": 1, "learning_rate": 1e-9}
    recipe = network_recipe(Network(configuration="paper", **settings), domains=13)
    for file in tmp_path.iterdir():
        file.unlink()

    given, scores = invent(40, seed=0)
    member = fit_member("network", given, scores, np.arange(40) < 10, recipe, seed=0)
    weights = member["fitted"]["weights"]
    assert weights["pooling.queries"].shape == (38, 8)
    special = bert.embeddings.word_embeddings.weight.detach()[[4, 3]]
    assert_allclose(weights["bert.embeddings.word_embeddings.weight"], special, atol=1e-6)
    assert np.isfinite(predict_member("network", member, given)).all()


def test_a_bert_that_is_missing_or_too_short_is_explained(tmp_path):
    with pytest.raises(InputError, match=r"cannot load .*\n.*needs no download"):
        network_recipe(Network(configuration="paper", pretrained=str(tmp_path)), domains=13)
    with pytest.raises(InputError, match=r"937 positions, and BERT has 512. Set network.tokens=20"):
        network_recipe(Network(configuration="paper"), domains=24)


def test_nothing_about_a_test_household_reaches_the_models_that_predict_its_fold(invent):
    (given, scores), (other, other_scores) = invent(240, seed=0), invent(240, seed=1)
    households = np.array([f"h{person // 2}" for person in range(240)])
    questions = pl.DataFrame({"domain": given.domains.astype(str)}).with_columns(
        domain_label="domain", role=pl.lit("predictor")
    )
    people, outcomes = pl.DataFrame({"household_id": households}), {"a": "A", "b": "B"}
    survey = Survey(people, outcomes, scores, questions, ["refused"], given)
    settings = {"folds": 2, "inner_folds": 2, "ablations": [], "network": {"epochs": 1}}
    study = DomainsStudy(kind="domains", title="", **settings)
    before = cross_validate(survey, study, jobs=1)
    assert_array_equal(before.folds[::2], before.folds[1::2])

    # Everyone in the fold gets wild scores, and all but every third get wild answers too.
    fold = before.folds == 0
    watched = fold & (np.arange(240) % 3 == 0)
    changed = (fold & ~watched)[:, None]
    values = np.where(changed, 100 + 7 * other.values, given.values)
    states = np.where(changed, other.states, given.states)
    tampered = replace(
        survey,
        scores=np.where(fold[:, None], 1000 * other_scores, scores),
        answers=Answers(values, states, given.categorical, given.domains),
    )
    after = cross_validate(tampered, study, jobs=1)
    assert list(after.main) == study.compared
    for model, predicted in before.main.items():
        assert_array_equal(after.main[model][watched], predicted[watched], err_msg=model)
        assert not np.allclose(after.main[model][~fold], predicted[~fold])


@pytest.mark.parametrize("seed", range(3))
def test_on_a_short_survey_it_trains_past_its_opening_plateau(invent, seed):
    (given, scores), held = invent(400, seed), np.arange(400) < 200
    member = fit_member("network", given, scores, held, network_recipe(Network(), 3), seed)
    errors = predict_member("network", member, given.rows(held))[:, 0] - scores[held, 0]
    assert errors.std() < 0.7 * scores[held, 0].std()
