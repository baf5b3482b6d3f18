import pickle
from dataclasses import replace

from shadows import Light


def test_a_light_knows_what_was_left_out():
    assert Light(60, 35) == Light(60, 35, 5.7, 0.72, (1, 1, 1))
    assert Light(60, 35).opposite().given == pickle.loads(pickle.dumps(Light(60, 35))).given == {}
    assert replace(Light(60, 35), softness=5.7).given == {"softness": 5.7}


def test_given_values_win_over_another_lights():
    sun = Light(-20, 50, 0.5, 0.9, (1.1, 1, 0.9))
    assert Light(60, 35, strength=0.72).like(sun) == Light(60, 35, 0.5, 0.72, (1.1, 1, 0.9))
