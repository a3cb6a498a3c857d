"""The settings of a domains study."""

from typing import Any, ClassVar, Literal, Self, get_args

from pydantic import Field, field_validator, model_validator

from prodromal.pipelines.studies.settings import Settings, Study

Model = Literal["mean", "missingness", "ridge", "boosting", "network", "blend"]
Ablation = Literal["alone", "without", "no_domain_embeddings", "with_cognition"]
MODELS: tuple[Model, ...] = get_args(Model)
BLENDED: tuple[Model, ...] = ("ridge", "boosting", "network")

# Mex-Cog's own names are unconfirmed, so a real download may need `outcomes` to be set.
DEFAULT_OUTCOMES = {
    "mhas": ["mmse", "csid_self", "csid_informant"],
    "nhanes": ["cfdcsr", "cfdast", "cfdds"],
}
_CONFIGURATIONS: dict[str, dict[str, Any]] = {
    "compact": {"width": 16, "layers": 1, "heads": 1},
    "paper": {
        "pretrained": "google-bert/bert-base-uncased",
        "tokens": 38,
        "batch_size": 16,
        "learning_rate": 5e-5,
    },
}


class Network(Settings):
    """`configuration` fills in the other keys. A pretrained BERT brings its own size."""

    configuration: Literal["compact", "paper"] = "compact"
    pretrained: str | None = Field(default=None, min_length=1)
    width: int | None = Field(default=None, ge=4, le=1024)
    layers: int | None = Field(default=None, ge=1, le=24)
    heads: int | None = Field(default=None, ge=1, le=32)
    tokens: int = Field(default=1, ge=1, le=510)
    dropout: float = Field(default=0.2, ge=0, le=0.9)
    epochs: int = Field(default=40, ge=1, le=1000)
    patience: int = Field(default=2, ge=1)
    batch_size: int = Field(default=128, ge=1, le=4096)
    learning_rate: float = Field(default=3e-3, gt=0, le=1)

    @model_validator(mode="before")
    @classmethod
    def _configure(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        return _CONFIGURATIONS.get(str(given.get("configuration", "compact")), {}) | given

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.configuration == "paper" and (self.width or self.layers or self.heads):
            raise ValueError("width, layers and heads are the pretrained BERT's, so remove them.")
        if self.configuration == "compact" and self.pretrained:
            raise ValueError('pretrained needs configuration = "paper".')
        if self.width and self.heads and self.width % self.heads:
            raise ValueError(f"width ({self.width}) must be a multiple of heads ({self.heads}).")
        return self


class DomainsStudy(Study):
    outcome_columns: ClassVar[tuple[str, ...]] = ("outcome", "observed")
    main_results: ClassVar[str] = r"rmse\.[^.]+\.(network|blend|ridge|boosting)"
    predict_options: ClassVar[tuple[str, ...]] = ("model",)

    outcomes: list[str] = Field(default=[], max_length=20)
    exclude: list[str] = Field(default=[])
    models: list[Model] = Field(default=list(MODELS), min_length=1)
    ablations: list[Ablation] = Field(default=list(get_args(Ablation)))
    folds: int = Field(default=5, ge=2, le=20)
    inner_folds: int = Field(default=5, ge=2, le=20)
    replicates: int = Field(default=1000, ge=100, le=20_000)
    network: Network = Network()

    @field_validator("outcomes", "exclude", "models", "ablations", mode="before")
    @classmethod
    def _as_names(cls, given: Any) -> Any:
        """Names in any letter case, as a list or as `--set outcomes=a,b` writes them."""
        names = given.split(",") if isinstance(given, str) else given
        if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
            return given
        return list(dict.fromkeys(name.strip().lower() for name in names if name.strip()))

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.learners:
            raise ValueError("models needs one of missingness, ridge, boosting and network.")
        if "blend" in self.models and len(self.blended) < 2:
            raise ValueError("models: a blend needs two of ridge, boosting and network.")
        if self.external:
            raise ValueError("external does not apply to a domains study. Use `prodromal predict`.")
        return self

    def outcomes_for(self, source: str) -> list[str]:
        """The scores to predict in a survey. A user's own survey has none by default."""
        return self.outcomes or DEFAULT_OUTCOMES.get(source, [])

    @property
    def compared(self) -> list[Model]:
        """The study's models in the order of its tables. Every study has the mean."""
        return [name for name in MODELS if name in self.models or name == "mean"]

    @property
    def learners(self) -> list[Model]:
        """The models that are fitted to answers."""
        return [name for name in self.compared if name not in ("mean", "blend")]

    @property
    def blended(self) -> list[Model]:
        return [name for name in BLENDED if name in self.models and "blend" in self.models]

    @property
    def deep_learning(self) -> tuple[str, ...]:
        return ("torch", "transformers") if "network" in self.models else ()
