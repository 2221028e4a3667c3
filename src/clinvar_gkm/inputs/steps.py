"""The step model: what a step of `inputs.yaml` may say."""

import re
from typing import Annotated, Any, Literal, Self

import jmespath
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

Role = Literal["vcv", "rcv", "reference", "genes", "gene_history", "hpo", "mondo"]


def _address(*schemes: str, local: bool = False) -> AfterValidator:
    def check(address: str) -> str:
        scheme, separator, rest = address.partition("://")
        if (separator and scheme in schemes and rest.strip("/")) or (local and address and not separator):
            return address
        kinds = ", ".join(f"{each}://" for each in schemes)
        raise ValueError(f"should be {'a path or ' if local else ''}an address that starts with {kinds}")

    return AfterValidator(check)


def _regular_expression(pattern: str) -> str:
    try:
        re.compile(pattern)
    except re.error as error:
        raise ValueError(f"is not a regular expression: {error}") from None
    return pattern


def _jmespath(expression: str) -> str:
    jmespath.compile(expression)  # its errors are ValueErrors
    return expression


Location = Annotated[str, _address("http", "https", "ftp", "s3", "gs", local=True)]
WebAddress = Annotated[str, _address("http", "https")]
# Checked here, because the HTTP library would quote a bad value, which may be a secret.
HeaderValue = Annotated[str, Field(pattern="^[!-~]([ -~]*[!-~])?$")]
JmesPath = Annotated[str, AfterValidator(_jmespath)]


class Part(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)


class FileOptions(Part):
    headers: dict[str, HeaderValue] = Field(default={}, repr=False)
    # The provider's MD5 is in a file beside this one, named with this ending.
    md5_suffix: str | None = None


class FileSource(FileOptions):
    type: Literal["file"] = "file"
    location: Location
    md5: str | None = Field(default=None, pattern="^[0-9a-fA-F]{32}$")
    sha256: str | None = Field(default=None, pattern="^[0-9a-fA-F]{64}$")


class NewestSource(FileOptions):
    type: Literal["newest"]
    folder: Location
    pattern: Annotated[str, AfterValidator(_regular_expression)]
    # Takes the name whose `date` group is closest to this date, in place of the newest.
    near: str = ""
    within_days: int = Field(default=0, ge=0)
    # Added to the message when no name matches.
    advice: str = ""

    @model_validator(mode="after")
    def _near_needs_a_date(self) -> Self:
        if self.near and "date" not in re.compile(self.pattern).groupindex:
            raise ValueError("`near` needs a (?P<date>...) group in `pattern`")
        return self


class PagedSource(Part):
    url: WebAddress
    headers: dict[str, HeaderValue] = Field(default={}, repr=False)
    max_pages: int = Field(default=10_000, ge=1)


class RestSource(PagedSource):
    type: Literal["rest"]
    params: dict[str, str] = Field(default={}, repr=False)
    records: JmesPath = "@"
    paging: Literal["link", "next", "cursor", "page", "offset"]
    # Where a reply gives the next page's address (`next`) or cursor (`cursor`).
    next: JmesPath | None = None
    # The query parameter that takes the cursor, page or offset. By default, named as `paging` is.
    parameter: str | None = None
    first_page: int = 1
    total: JmesPath | None = None

    @model_validator(mode="after")
    def _next_is_stated(self) -> Self:
        if (self.paging in ("next", "cursor")) != bool(self.next):
            raise ValueError("`next` is needed with paging `next` or `cursor`, and only with those")
        return self


class ElasticsearchSource(PagedSource):
    type: Literal["elasticsearch"]
    index: str = Field(min_length=1)
    query: dict[str, Any] = {"match_all": {}}
    sort: list[str | dict[str, Any]] = Field(min_length=1)
    fields: list[str] | None = None
    page_size: int = Field(default=1000, ge=1, le=10_000)


class EfetchSource(Part):
    type: Literal["efetch"]
    url: WebAddress
    ids: str = Field(min_length=1)
    batch_size: int = Field(default=100, ge=1, le=500)


class TableConversion(Part):
    type: Literal["table"]
    sheet: str | None = None
    delimiter: str | None = Field(default=None, min_length=1, max_length=1)
    quotes: bool = True
    # Columns that the table must have. They also mark the header's row.
    columns: list[str] = []
    # Only rows with these values are kept.
    where: dict[str, str] = {}


class JsonConversion(Part):
    type: Literal["json"]
    records: JmesPath | None = None


class OwlConversion(Part):
    type: Literal["owl"]


Source = FileSource | NewestSource | RestSource | ElasticsearchSource | EfetchSource
Conversion = TableConversion | JsonConversion | OwlConversion


class Step(Part):
    description: str = ""
    # What a build uses it as.
    role: Role | None = None
    # An optional step runs only when it is asked for.
    optional: bool = False
    source: Source = Field(discriminator="type")
    convert: Conversion | None = Field(default=None, discriminator="type")

    @model_validator(mode="after")
    def _only_files_are_converted(self) -> Self:
        if self.convert and not isinstance(self.source, FileOptions):
            raise ValueError(f"convert: a source of type {self.source.type} converts its own replies")
        return self

    def offered_values(self) -> set[str]:
        """What other steps can use as `${step.value}`."""
        if isinstance(self.source, NewestSource):
            return {"name", *re.compile(self.source.pattern).groupindex}
        return set()
