from procuregraph_narrator.narrate import narrate

HANDLERS = (narrate,)
