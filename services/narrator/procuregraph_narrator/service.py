from procuregraph_narrator.narrate import narrate
from procuregraph_narrator.retell_story import retell_story

HANDLERS = (narrate, retell_story)
