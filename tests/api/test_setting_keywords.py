"""An editor offers exactly the keywords that the settings classes accept."""

import inspect

import numerosity
from numerosity.api.setting_keywords import ReplicateKeywords, TrainKeywords
from numerosity.observers.ideal import IdealSettings
from numerosity.observers.spiking import SpikingSettings
from numerosity.studies.kajic2023.experiment import Kajic2023Settings
from numerosity.studies.zhou2022.paper import StudySettings
from numerosity.tasks.conditioning import Conditioning
from numerosity.tasks.conditioning.users_cards import BeeTraining
from numerosity.tasks.training.models import TrainSettings


def settings_beyond(function, *classes):
    return {name for settings in classes for name in settings.model_fields} - {*inspect.signature(function).parameters}


def test_every_general_setting_of_train_is_an_explicit_keyword():
    assert not settings_beyond(numerosity.train, TrainSettings)


def test_trains_other_keywords_are_the_observers_settings():
    assert set(TrainKeywords.__annotations__) == settings_beyond(
        numerosity.train, IdealSettings, SpikingSettings, BeeTraining
    )


def test_replicates_other_keywords_are_the_studies_settings():
    assert set(ReplicateKeywords.__annotations__) == settings_beyond(
        numerosity.replicate, Kajic2023Settings, StudySettings, Conditioning
    )
