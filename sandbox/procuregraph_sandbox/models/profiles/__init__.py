"""How each vendor's server behaves, going by documentation, source and users' reports.

A message keeps the words by which clients tell errors apart, and is otherwise our own.
"""

from procuregraph_sandbox.models.profiles.anthropic import Anthropic
from procuregraph_sandbox.models.profiles.azure import Azure
from procuregraph_sandbox.models.profiles.compatible import Profile
from procuregraph_sandbox.models.profiles.gemini import Gemini
from procuregraph_sandbox.models.profiles.mistral import Mistral
from procuregraph_sandbox.models.profiles.ollama import Ollama
from procuregraph_sandbox.models.profiles.openai import OpenAI
from procuregraph_sandbox.models.profiles.openrouter import OpenRouter

PROFILES = {
    kind.name: kind()
    for kind in (Profile, OpenAI, Azure, Anthropic, Gemini, Mistral, OpenRouter, Ollama)
}
