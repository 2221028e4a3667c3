"""Settings, read from `CLINVAR_GKM_*` environment variables. A message never repeats a setting's value."""

import base64
from typing import Self

from pydantic import BaseModel, Field, HttpUrl, SecretStr, ValidationError, field_validator, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict, SettingsError

from clinvar_gkm.errors import ClinvarGkmError

PREFIX = "CLINVAR_GKM_"
_SHORTEST_WEBHOOK_KEY = 24  # bytes, from the Standard Webhooks specification


class Settings(BaseSettings):
    """The base of each area's settings."""

    model_config = SettingsConfigDict(
        env_prefix=PREFIX,
        env_nested_delimiter="__",
        env_ignore_empty=True,
        hide_input_in_errors=True,
        str_strip_whitespace=True,
    )

    @classmethod
    def load(cls) -> Self:
        try:
            return cls()
        except SettingsError as error:
            raise ClinvarGkmError(f"A {PREFIX} variable is not valid JSON: {error}") from None
        except ValidationError as error:
            first = error.errors()[0]
            name = f"{PREFIX}{'__'.join(map(str, first['loc'])).upper()}: " if first["loc"] else ""
            raise ClinvarGkmError(name + first["msg"].removeprefix("Value error, ")) from None


class WebhookEndpoint(BaseModel, hide_input_in_errors=True, str_strip_whitespace=True):
    # Chat and automation services put a token in the URL itself.
    url: SecretStr
    secret: SecretStr

    @field_validator("url")
    @classmethod
    def _is_web_address(cls, url: SecretStr) -> SecretStr:
        HttpUrl(url.get_secret_value())
        return url

    @field_validator("secret")
    @classmethod
    def _is_signing_key(cls, secret: SecretStr) -> SecretStr:
        try:
            key = base64.b64decode(secret.get_secret_value().removeprefix("whsec_"), validate=True)
        except ValueError:
            key = b""
        if len(key) < _SHORTEST_WEBHOOK_KEY:
            raise ValueError("not a signing key. Make one with: echo whsec_$(openssl rand -base64 32)")
        return secret


class PublishingSettings(Settings):
    # Where readers reach the store's root over the web.
    public_url: HttpUrl | None = None
    keep_weekly_fulls: int = Field(default=4, ge=4)
    keep_table_sets: int = Field(default=4, ge=1)
    cloudflare_zone_id: str | None = Field(default=None, pattern="^[0-9a-f]{32}$")
    cloudflare_api_token: SecretStr | None = None
    cloudflare_api_url: str = "https://api.cloudflare.com/client/v4"
    # By a name of the maintainer's choice, which is what the store remembers an endpoint by.
    webhooks: dict[str, WebhookEndpoint] = {}

    @field_validator("public_url")
    @classmethod
    def _holds_no_secret(cls, url: HttpUrl | None) -> HttpUrl | None:
        if url and (url.username or url.password or url.query or url.fragment):
            raise ValueError("this address is published, so it may have no user, password or query")
        return url

    @model_validator(mode="after")
    def _purge_is_complete(self) -> Self:
        if self.cloudflare_zone_id and not (self.cloudflare_api_token and self.public_url):
            raise ValueError(
                f"{PREFIX}CLOUDFLARE_ZONE_ID also needs {PREFIX}CLOUDFLARE_API_TOKEN and {PREFIX}PUBLIC_URL."
            )
        return self

    @property
    def base_url(self) -> str | None:
        return str(self.public_url).rstrip("/") if self.public_url else None


class S3Settings(Settings):
    # How long a server may stay silent before the request is tried again.
    s3_timeout_seconds: float = Field(default=120, gt=0)


class GoogleSettings(Settings):
    # The name of a prefect-gcp GcpCredentials block. Without one, Google's default credentials are used.
    gcp_credentials_block: str | None = None
    # `DATASET` or `PROJECT.DATASET`.
    bigquery_dataset: str | None = Field(default=None, pattern=r"^([\w.:-]+\.)?\w+$")


class EmbeddedSettings(Settings):
    # Set by a command that started its own Prefect server: one recipient of events, whatever its port.
    embedded_api: str | None = None
