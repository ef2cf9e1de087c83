"""The former name of load_model."""

from bpe_toolkit.formats.loading import load_model

import_model = load_model
