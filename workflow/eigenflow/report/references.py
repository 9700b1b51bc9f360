"""The works that a Methods paragraph may cite."""

# Each as it is cited in the text, and as it is listed.
REFERENCES = {
    "Achim, 2017": "Achim, A. (2017). Testing the number of required dimensions in exploratory "
    "factor analysis. The Quantitative Methods for Psychology, 13(1), 64–74.",
    "Aitchison, 1986": "Aitchison, J. (1986). The statistical analysis of compositional data. "
    "Chapman and Hall.",
    "Barnes et al., 1989": "Barnes, R. J., Dhanoa, M. S., & Lister, S. J. (1989). Standard normal "
    "variate transformation and de-trending of near-infrared diffuse reflectance spectra. "
    "Applied Spectroscopy, 43(5), 772–777.",
    "Benjamini & Hochberg, 1995": "Benjamini, Y., & Hochberg, Y. (1995). Controlling the false "
    "discovery rate: A practical and powerful approach to multiple testing. Journal of the "
    "Royal Statistical Society, Series B, 57(1), 289–300.",
    "Braeken & van Assen, 2017": "Braeken, J., & van Assen, M. A. L. M. (2017). An empirical "
    "Kaiser criterion. Psychological Methods, 22(3), 450–466.",
    "Browne, 2001": "Browne, M. W. (2001). An overview of analytic rotation in exploratory factor "
    "analysis. Multivariate Behavioral Research, 36(1), 111–150.",
    "Cronbach, 1951": "Cronbach, L. J. (1951). Coefficient alpha and the internal structure of "
    "tests. Psychometrika, 16(3), 297–334.",
    "Efron & Tibshirani, 1993": "Efron, B., & Tibshirani, R. J. (1993). An introduction to the "
    "bootstrap. Chapman and Hall.",
    "Greenacre, 2017": "Greenacre, M. (2017). Correspondence analysis in practice (3rd ed.). "
    "Chapman and Hall/CRC.",
    "Harman & Jones, 1966": "Harman, H. H., & Jones, W. H. (1966). Factor analysis by minimizing "
    "residuals (minres). Psychometrika, 31(3), 351–368.",
    "Hendrickson & White, 1964": "Hendrickson, A. E., & White, P. O. (1964). Promax: A quick "
    "method for rotation to oblique simple structure. British Journal of Statistical "
    "Psychology, 17(1), 65–70.",
    "Horn, 1965": "Horn, J. L. (1965). A rationale and test for the number of factors in factor "
    "analysis. Psychometrika, 30(2), 179–185.",
    "Jackson, 1991": "Jackson, J. E. (1991). A user's guide to principal components. Wiley.",
    "Jennrich & Sampson, 1966": "Jennrich, R. I., & Sampson, P. F. (1966). Rotation for simple "
    "loadings. Psychometrika, 31(3), 313–323.",
    "Jolliffe, 2002": "Jolliffe, I. T. (2002). Principal component analysis (2nd ed.). Springer.",
    "Josse & Husson, 2012": "Josse, J., & Husson, F. (2012). Handling missing values in "
    "exploratory multivariate data analysis methods. Journal de la Société Française de "
    "Statistique, 153(2), 79–99.",
    "Jöreskog, 1967": "Jöreskog, K. G. (1967). Some contributions to maximum likelihood factor "
    "analysis. Psychometrika, 32(4), 443–482.",
    "Kaiser, 1958": "Kaiser, H. F. (1958). The varimax criterion for analytic rotation in factor "
    "analysis. Psychometrika, 23(3), 187–200.",
    "Kaiser, 1974": "Kaiser, H. F. (1974). An index of factorial simplicity. Psychometrika, "
    "39(1), 31–36.",
    "Lorenzo-Seva & ten Berge, 2006": "Lorenzo-Seva, U., & ten Berge, J. M. F. (2006). Tucker's "
    "congruence coefficient as a meaningful index of factor similarity. Methodology, 2(2), 57–64.",
    "McDonald, 1999": "McDonald, R. P. (1999). Test theory: A unified treatment. Erlbaum.",
    "Mölder et al., 2021": "Mölder, F., Jablonski, K. P., Letcher, B., et al. (2021). Sustainable "
    "data analysis with Snakemake. F1000Research, 10, 33.",
    "Olsson, 1979": "Olsson, U. (1979). Maximum likelihood estimation of the polychoric "
    "correlation coefficient. Psychometrika, 44(4), 443–460.",
    "Pagès, 2004": "Pagès, J. (2004). Analyse factorielle de données mixtes. Revue de Statistique "
    "Appliquée, 52(4), 93–111.",
    "Pedregosa et al., 2011": "Pedregosa, F., Varoquaux, G., Gramfort, A., et al. (2011). "
    "Scikit-learn: Machine learning in Python. Journal of Machine Learning Research, 12, "
    "2825–2830.",
    "Velicer, 1976": "Velicer, W. F. (1976). Determining the number of components from the matrix "
    "of partial correlations. Psychometrika, 41(3), 321–327.",
}


def cited_in(text: str) -> list[str]:
    """The list of references for a text, so that neither holds a work that the other lacks."""
    return [listed for cited, listed in REFERENCES.items() if cited in text]
