import numpy as np
import pytest

from eigenflow.stats.null_draws import correlation_draws, matrix_root


@pytest.mark.parametrize(("n", "variables"), [(40, 6), (5, 9)])
@pytest.mark.parametrize("shared", [0, 0.5])
def test_draws_have_the_eigenvalues_of_simulated_tables(n, variables, shared):
    rng = np.random.default_rng(0)
    root = matrix_root(shared + (1 - shared) * np.eye(variables))
    tables = [np.corrcoef(root @ rng.normal(size=(variables, n))) for _ in range(1500)]

    drawn = np.linalg.eigvalsh(correlation_draws(rng, 1500, variables, n, root))

    expected = np.linalg.eigvalsh(tables)
    error = expected.std(axis=0) * np.sqrt(2 / 1500)
    assert (np.abs(drawn.mean(axis=0) - expected.mean(axis=0)) < 4 * error + 1e-12).all()
