from procuregraph_prompts import pins
from procuregraph_prompts.caller import ask
from procuregraph_prompts.consulting import configured_model
from procuregraph_prompts.roles import ROLES
from procuregraph_prompts.roles.prompt_writer import PROMPT_WRITER, RoleSpec
from procuregraph_prompts.settings import NO_MODEL, ModelSettings
from procuregraph_shared.contracts.facts import PromptGenerated, PromptRefused
from procuregraph_shared.contracts.messages import GeneratePrompt
from procuregraph_shared.procedures import mandate_db
from procuregraph_shared.runtime import Effects, Step, record


async def generate_prompt(step: Step[GeneratePrompt]) -> Effects:
    """The model writes the role's instructions. Code adds the security block and the schema."""
    id, agent, role = step.message.request_id, step.message.agent, step.message.role
    if not (model := configured_model()):
        return record(PromptRefused(request_id=id, reason="no_model", detail=NO_MODEL))

    query = "SELECT definition FROM mandate.agent_definitions WHERE agent = $1"
    (definition,) = await step.reads.row(query, agent)
    standard = pins.instructions(role).text
    spec = RoleSpec(agent=agent, role=role, standard_instructions=standard, **definition)
    master, seconds = pins.shipped(PROMPT_WRITER), ModelSettings().seconds
    outcome = await ask(model, PROMPT_WRITER, master, spec, seconds=seconds)
    if outcome.answer is None:
        detail = f"The model wrote no usable prompt ({outcome.fact.failure}). Nothing was stored."
        refused = PromptRefused(request_id=id, reason="model_failed", detail=detail)
        return record(outcome.fact, refused)

    prompt = pins.Prompt(str(id), outcome.answer.text() + pins.frame(ROLES[role]))
    return record(
        outcome.fact, PromptGenerated(request_id=id, sha256=prompt.sha256)
    ) + mandate_db.add_prompt(
        id=id,
        agent=agent,
        role=role,
        content=prompt.text,
        sha256=prompt.sha256,
    )
