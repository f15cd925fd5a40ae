"""Has LibreOffice save the samples in the formats that no test library writes."""

import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.knowledge.importing.readers.samples import FOLDER, sample

COPIES = {"guide.docx": "odt doc rtf", "rates.xlsx": "ods xls", "talk.pptx": "odp"}
COPIES |= {"faint.docx": "odt doc rtf", "faint.xlsx": "ods xls", "faint.pptx": "odp"}

with TemporaryDirectory() as folder:
    for name, kinds in COPIES.items():
        (original := Path(folder, name)).write_bytes(sample(name))
        for kind in kinds.split():
            command = ["soffice", "--headless", "--convert-to", kind, "--outdir", FOLDER, original]
            subprocess.run(command, check=True, timeout=120)
