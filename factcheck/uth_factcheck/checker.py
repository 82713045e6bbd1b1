"""Puts a checker together from the settings, and runs a check from the post to the frozen verdict."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass

from uth_factcheck.budget import Budget
from uth_factcheck.case import Case
from uth_factcheck.evidence.fetcher import Fetcher
from uth_factcheck.evidence.folder import Folder
from uth_factcheck.evidence.research import Evidence, Library, Research
from uth_factcheck.evidence.search import ProviderSearch, Search, Searxng
from uth_factcheck.evidence.tiers import Tiers
from uth_factcheck.exemptions import require_not_exempt
from uth_factcheck.frozen import Verdicts
from uth_factcheck.judges import local, loop, staged
from uth_factcheck.judges.drafting import Drafting
from uth_factcheck.models import LanguageModel, language_model
from uth_factcheck.records import Verdict
from uth_factcheck.replies.wording import Reply, reply_in
from uth_idl.errors import Refused, needing_extra
from uth_idl.settings import Settings
from uth_idl.settings.factcheck import FOLDER, LOCAL, LOOP, PROVIDER, SEARXNG, FactcheckSettings

Judge = LanguageModel | local.Scorer


@dataclass(frozen=True)
class Checker:
    settings: FactcheckSettings
    judge: Judge
    library: Library
    tiers: Tiers
    verdicts: Verdicts
    is_dry_run: bool = False

    def _judged(self, case: Case, budget: Budget) -> Verdict:
        evidence, judge = Evidence(self.tiers), self.judge
        research = Research(self.library, evidence, budget, case.cutoff)
        if isinstance(judge, LanguageModel):
            engine = loop.check if self.settings.engine == LOOP else staged.check
            return engine(judge, budget, Drafting(case, evidence, self.settings.engine, judge.name), research)
        return local.check(judge, budget, Drafting(case, evidence, LOCAL, judge.name), research)

    @property
    def _is_advisory(self) -> bool:
        return self.is_dry_run or not (isinstance(self.judge, LanguageModel) or self.settings.trust_local_judge)

    def check(self, case: Case, budget: Budget) -> Verdict:
        """Gives the verdict once it is frozen, or raises `NoResult`. A post that is exempt is refused."""
        require_not_exempt(self.verdicts, case.post_id, case.post.author if case.post else case.post_id.author)
        judged = self._judged(case, budget)
        verdict = judged.model_copy(update={"usage": budget.usage(), "advisory": self._is_advisory})
        self.verdicts.freeze(verdict)
        return verdict

    def reply(self, verdict: Verdict, tone: str, budget: Budget, platform: str | None = None) -> Reply:
        model = self.judge if isinstance(self.judge, LanguageModel) else None
        return reply_in(tone, verdict.presentation_payload, platform, model, budget)


@contextmanager
def open_judge(settings: FactcheckSettings) -> Iterator[Judge]:
    if settings.judge == LOCAL:
        with needing_extra("factcheck-local"):
            from uth_factcheck.judges.nli import NliModel
        yield NliModel(settings.local_model)
    else:
        with language_model(settings) as model:
            yield model


def _web_search(settings: FactcheckSettings, judge: Judge) -> Search:
    if settings.search == PROVIDER:
        if not isinstance(judge, LanguageModel):
            raise Refused('the local judge has no provider; set [factcheck] search to "searxng" or "folder"')
        return ProviderSearch(judge)
    if settings.search == SEARXNG and settings.searxng_url:
        return Searxng(settings.searxng_url)
    raise Refused('set [factcheck] search: "searxng" with searxng_url, "folder" with documents, or "provider"')


@contextmanager
def open_checker(settings: Settings, *, is_dry_run: bool = False) -> Iterator[Checker]:
    own = settings.factcheck
    tiers, verdicts = Tiers(own.domains), Verdicts(own.verdicts_folder)
    with ExitStack() as stack:
        judge = stack.enter_context(open_judge(own))
        if own.search == FOLDER and own.documents:
            folder = Folder(own.documents)
            library = Library(folder, folder)
        else:
            fetcher = Fetcher(settings.report.dossier_url, allow_loopback=own.allow_loopback)
            library = Library(_web_search(own, judge), stack.enter_context(closing(fetcher)))
        verdicts.prepare()
        yield Checker(own, judge, library, tiers, verdicts, is_dry_run)
