from procuregraph_mandate.await_dependencies import await_dependencies
from procuregraph_mandate.compile_mandate import compile_mandate, interpret_brief
from procuregraph_mandate.evaluate_prompt import evaluate_prompt
from procuregraph_mandate.generate_prompt import generate_prompt
from procuregraph_mandate.preview_mandate import interpret_preview, preview_mandate
from procuregraph_mandate.wake_dependents import wake_dependents

HANDLERS = (
    compile_mandate,
    interpret_brief,
    await_dependencies,
    wake_dependents,
    preview_mandate,
    interpret_preview,
    generate_prompt,
    evaluate_prompt,
)
