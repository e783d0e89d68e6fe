from procuregraph_mandate.compile_mandate import compile_mandate
from procuregraph_mandate.preview_mandate import preview_mandate

HANDLERS = (compile_mandate, preview_mandate)
