"""The earlier name of `Recording`."""

from fcmlab.tables.recording import Recording

Observations = Recording
