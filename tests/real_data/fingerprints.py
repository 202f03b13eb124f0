"""Compares Tanimoto searches with RDKit's similarities, on the NCI molecules that RDKit ships."""

from pathlib import Path

import numpy as np
from rdkit import Chem, DataStructs, RDConfig, RDLogger
from rdkit.Chem import MACCSkeys, rdFingerprintGenerator

import twinops

QUERY_STEP, K, THRESHOLD = 10, 20, 0.4


def main() -> None:
    RDLogger.DisableLog("rdApp.*")
    lines = Path(RDConfig.RDDataDir, "NCI", "first_5K.smi").read_text().splitlines()
    molecules = [m for line in lines if (m := Chem.MolFromSmiles(line.split()[0]))]
    kinds = {
        "Morgan, 2,048 bits": rdFingerprintGenerator.GetMorganGenerator(2).GetFingerprint,
        "RDKit, 1,024 bits": rdFingerprintGenerator.GetRDKitFPGenerator(fpSize=1024).GetFingerprint,
        "MACCS, 167 bits": MACCSkeys.GenMACCSKeys,
    }
    for name, fingerprint in kinds.items():
        prints = [fingerprint(molecule) for molecule in molecules]
        codes = np.packbits(np.array([list(bits) for bits in prints]), axis=1)
        similarities, ids = twinops.tanimoto_search(codes, codes[::QUERY_STEP], K)
        limits, _, matches = twinops.tanimoto_range_search(codes, codes[::QUERY_STEP], THRESHOLD)
        for row, query in enumerate(prints[::QUERY_STEP]):
            expected = np.array(DataStructs.BulkTanimotoSimilarity(query, prints))
            order = np.argsort(-expected, stable=True)
            np.testing.assert_array_equal(ids[row], order[:K])
            np.testing.assert_array_equal(similarities[row], expected[order[:K]])
            passing = order[expected[order] >= THRESHOLD]
            np.testing.assert_array_equal(matches[limits[row] : limits[row + 1]], passing)
        print(f"{name}: {len(ids)} queries of {len(codes):,} molecules equal RDKit's")


if __name__ == "__main__":
    main()
