"""The learning rules. Each file holds one rule's parameters, kernel and theory."""

from imitari.common.spec import import_all

import_all(__name__)
