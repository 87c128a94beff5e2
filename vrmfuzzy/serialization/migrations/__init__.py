"""Migration of each earlier format's tree to the next format.

Nothing is validated here, because the result is decoded by the same codecs as any other file. The string
literals are tags and keys of the formats; the modules in `records` map them to classes and attributes.
"""

from vrmfuzzy.serialization.migrations.format_1 import migrate_format_1
from vrmfuzzy.serialization.migrations.format_2 import migrate_format_2

MIGRATIONS = migrate_format_1, migrate_format_2
