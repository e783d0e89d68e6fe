"""Simulated card issuers, Rain and Lithic, and merchants that take their cards."""

from .market import LEGACY_BATCH, CardMarket
from .merchant import Labeller, MerchantProfile

__all__ = ["LEGACY_BATCH", "CardMarket", "Labeller", "MerchantProfile"]
