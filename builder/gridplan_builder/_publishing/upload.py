"""Carrying out a plan: the repo, one commit and the tag. Every attempt starts from the head."""

from functools import partial

from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi, errors

from gridplan import DatasetError
from gridplan._data.hub import retried, status_of, token
from .bundle import Bundle
from .plan import Target, UploadPlan, bounded_requests, make_plan, read_remote

_STALE_PARENT = 412
_NOT_COMMITTED = "Nothing was committed."


class Upload:
    def __init__(self, bundle: Bundle, target: Target) -> None:
        self.bundle, self.target, self.repo = bundle, target, target.repo
        self.api = HfApi(token=token())
        self.outcome = _NOT_COMMITTED
        """What to say of the repo if the next request fails."""

    @bounded_requests()
    def plan(self) -> UploadPlan:
        """What would change. This only reads."""
        return retried(self.repo, self._plan, _explain)

    @bounded_requests()
    def apply(self, shown: UploadPlan) -> str:
        """Makes the changes in `shown` and no others. Returns the commit that holds the dataset."""
        commit = shown.head
        try:
            if commit is None or shown.changes_files:
                commit = retried(self.repo, partial(self._commit, shown), _explain)
            if shown.new_tag:
                self.outcome = (
                    f"The dataset is published as {self.repo}@{commit}, but tagging "
                    f"it {shown.new_tag} failed."
                )
                retried(self.repo, partial(self._tag, shown.new_tag, commit), _explain)
        except DatasetError as error:
            raise DatasetError(f"{error}\n{self.outcome}") from None
        return commit

    def _plan(self) -> UploadPlan:
        return make_plan(self.bundle, read_remote(self.api, self.repo), self.target)

    def _commit(self, shown: UploadPlan) -> str:
        plan = self._plan()
        if plan.head is None and shown.head is None:
            self.api.create_repo(
                self.repo, repo_type="dataset", private=shown.private, exist_ok=True
            )
            # Someone else may have made it first, and made it public.
            plan = self._plan()
        expected = shown.head or plan.head, shown.private, shown.changes
        if plan.head and (plan.head, plan.private, plan.changes) == expected:
            try:
                return self._send(plan)
            except errors.HfHubHTTPError as error:
                if status_of(error) != _STALE_PARENT:
                    raise
            # An earlier attempt that timed out may have been applied meanwhile.
            plan = self._plan()
        if plan.head and not plan.changes_files:
            return plan.head
        self.outcome = _NOT_COMMITTED
        raise DatasetError(
            f"someone else changed {self.repo} while this was being published; "
            "look at their change, and publish again"
        )

    def _send(self, plan: UploadPlan) -> str:
        bundle = plan.bundle
        uploads = plan.changes["add"] + plan.changes["replace"]
        additions = [CommitOperationAdd(path, bundle.content(path)) for path in uploads]
        deletions = [CommitOperationDelete(it, is_folder=False) for it in plan.changes["delete"]]
        # Otherwise the client silently leaves out whatever the repo's .gitignore matches.
        self.api.preupload_lfs_files(
            self.repo, additions, repo_type="dataset", free_memory=False, gitignore_content="#\n"
        )
        digest = bundle.manifest["digest"]
        # The commit may be applied even if its request fails.
        self.outcome = "The repo holds one whole release, old or new; publishing again is safe."
        commit = self.api.create_commit(
            self.repo,
            [*additions, *deletions],
            commit_message=f"Publish gridplan dataset {digest[:16]}",
            commit_description=f"Digest of the rows: {digest}",
            repo_type="dataset",
            parent_commit=plan.head,
        )
        return commit.oid

    def _tag(self, tag: str, commit: str) -> None:
        if read_remote(self.api, self.repo).tagged(tag) is None:
            self.api.create_tag(
                self.repo, tag=tag, revision=commit, repo_type="dataset", exist_ok=True
            )
        # The client reports success if the tag exists, whichever commit it points to.
        if (found := read_remote(self.api, self.repo).tagged(tag)) != commit:
            raise DatasetError(
                f"someone else put the tag {tag} on {found} meanwhile; choose a new --tag"
                if found
                else f"the Hub does not show the new tag {tag}; publish again"
            )


def _explain(error: BaseException) -> str | None:
    if isinstance(error, errors.OfflineModeIsEnabled):
        return "HF_HUB_OFFLINE is set; unset it to publish"
    return None
