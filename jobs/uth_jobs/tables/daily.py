"""All the recipes, and the building of several tables from one reading of the input."""

from collections.abc import Collection

from uth_jobs.inputs import datasets
from uth_jobs.planning.recipes import Recipes
from uth_jobs.staging.staged import Staged
from uth_jobs.tables import account_labels, actions, eligible_posts, id_texts, late_labels, post_labels
from uth_jobs.tables.recipe import CountRecipe, Rows

COUNTS = (eligible_posts.RECIPE, post_labels.RECIPE, account_labels.RECIPE, late_labels.RECIPE, id_texts.RECIPE)
RECIPES = Recipes(
    COUNTS,
    actions.RECIPE,
    snapshots=(datasets.ACCOUNT_LABEL_SNAPSHOT.name,),
    lookups=(datasets.USERS.name, datasets.POST_LINKS.name, datasets.COMPLETENESS.name),
)


def build_counts(staged: Staged, names: Collection[str] | None = None) -> dict[CountRecipe, Rows]:
    """By default those that are on."""
    wanted = [one for one in COUNTS if (one.is_on(staged.settings) if names is None else one.name in names)]
    built: dict[CountRecipe, Rows] = {}
    for place, recipe in enumerate(wanted):
        rows = recipe.build(staged, {earlier.table: its.frame for earlier, its in built.items()})
        is_used_again = any(later.needs_other_counts for later in wanted[place + 1 :])
        built[recipe] = rows._replace(frame=staged.inputs.keep(rows.frame)) if is_used_again else rows
    return built


def build_all(staged: Staged) -> dict[str, Rows]:
    """Every table that is on, by name, for a caller with no warehouse."""
    built = {recipe.name: rows for recipe, rows in build_counts(staged).items()}
    if actions.RECIPE.is_on(staged.settings):
        built[actions.RECIPE.name] = Rows(actions.build(staged.inputs, staged.actions, staged.settings).frame)
    return built
