"""What people and animals scored, for a scale beside a model's figures. Their stimuli were not ours."""

ADULT_WEBER = (0.1, 0.6)
ADULT_SOURCE = "a meta-analysis of the Weber fraction (Front. Psychol. 2018, doi 10.3389/fpsyg.2018.01694)"
ANIMALS = (
    "Dogs chose the larger of two numbers on 78.4% of trials (the data of de Boer et al. 2025, doi "
    "10.31820/pt.34.1.6). Honeybees scored 71.3%, but 36.7% when cues opposed number (MaBouDi et al. 2021)."
)

# Number neurons in the prefrontal cortex of monkeys: for each preferred number, the share of neurons and the width of
# their tuning. The recordings are by Nieder and Merten (2007). The figures are as Kim et al. (2021) released them with
# their code (github.com/vsnnlab/Number, MIT licence).
MONKEY_CREDIT = "Nieder & Merten 2007"
MONKEY_PREFERRED = (1, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30)
MONKEY_SHARE = (
    0.21, 0.2019, 0.1177, 0.0569, 0.0261, 0.0342, 0.0196, 0.013,
    0.0033, 0.0391, 0.0179, 0.0374, 0.0326, 0.052, 0.0603, 0.0781,
)  # fmt: skip
MONKEY_SIGMA_LINEAR = (
    0.7587, 3.5299, 1.8587, 2.0574, 3.6988, 6.3273, 9.7152, 10.5129,
    10.0509, 9.7734, 8.9423, 10.2665, 9.7188, 11.8471, 11.5104, 12.4193,
)  # fmt: skip
