from procuregraph_mandate.await_dependencies import await_dependencies
from procuregraph_mandate.compile_mandate import compile_mandate, interpret_brief
from procuregraph_mandate.consider_fallback import consider_fallback
from procuregraph_mandate.evaluate_prompt import evaluate_prompt
from procuregraph_mandate.generate_prompt import generate_prompt
from procuregraph_mandate.preview_mandate import interpret_preview, preview_mandate

HANDLERS = (
    compile_mandate,
    interpret_brief,
    await_dependencies,
    consider_fallback,
    preview_mandate,
    interpret_preview,
    generate_prompt,
    evaluate_prompt,
)
