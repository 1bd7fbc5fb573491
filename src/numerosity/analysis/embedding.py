"""How far a network's embeddings are laid out by number."""

import numpy as np
from scipy.spatial.distance import pdist
from scipy.stats import spearmanr

_COMPONENTS = 50


def principal_components(features: np.ndarray) -> np.ndarray:
    """Each image's scores on the first 50 principal components of the (images, features) array.

    The scores are the eigenvectors of XXᵀ times the roots of their eigenvalues, for centred X (Gower 1966).
    """
    centred = features.astype(np.float64) - features.mean(axis=0, dtype=np.float64)
    # The images are fewer than the features, so their products are the smaller matrix to decompose.
    eigenvalues, eigenvectors = np.linalg.eigh(centred @ centred.T)  # in rising order
    scores = eigenvectors * np.sqrt(eigenvalues.clip(0))
    return scores[:, ::-1][:, :_COMPONENTS]


def order(points: np.ndarray, counts: np.ndarray) -> float:
    """Spearman's rho between two images' distance and the difference of their counts. It is 0 without order."""
    distances, differences = pdist(points), pdist(counts[:, None])
    if np.ptp(distances) == 0 or np.ptp(differences) == 0:
        return np.nan
    return float(spearmanr(distances, differences).statistic)


def flatten(points: np.ndarray, seed: int) -> np.ndarray:
    """A t-SNE map (van der Maaten and Hinton 2008) in two dimensions, of points that must not all be the same."""
    from sklearn.manifold import TSNE  # slow to import

    return TSNE(perplexity=min(30, (len(points) - 1) / 3), init="random", random_state=seed).fit_transform(points)
