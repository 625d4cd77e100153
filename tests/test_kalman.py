import numpy as np

from keepsight.geometry.boxes import size
from keepsight.motion import box_motion, kalman
from keepsight.motion.box_motion import ConstantVelocity


def test_four_small_filters_equal_the_textbook_eight_by_eight():
    random = np.random.default_rng(0)
    model = ConstantVelocity("xyah").as_record().view(np.recarray)[()]
    filters = np.zeros(box_motion.FILTERS)

    def measure(xyxy):
        width, height = xyxy[2:] - xyxy[:2]
        return np.array([*(xyxy[:2] + xyxy[2:]) / 2, width / height, height])

    def variances(share, aspect, height):
        return np.square([share * height, share * height, aspect, share * height])

    xyxy = np.array([10.0, 20, 50, 120])
    box_motion.start(model, filters, xyxy)
    mean = np.r_[measure(xyxy), np.zeros(4)]
    covariance = np.diag(np.r_[variances(1 / 10, 1e-2, 100), variances(1 / 16, 1e-5, 100)])
    for _ in range(40):
        t = random.uniform(0.2, 2)
        move = np.kron([[1, t], [0, 1]], np.eye(4))
        noise = np.kron([[t, 0], [0, 0]], np.diag(variances(1 / 20, 1e-2, mean[3])))
        noise += np.kron([[t**3 / 3, t**2 / 2], [t**2 / 2, t]], np.diag(variances(1 / 160, 1e-5, mean[3])))
        mean, covariance = move @ mean, move @ covariance @ move.T + noise
        xyxy += 3 * t + random.normal(0, 1, 4)
        gain = covariance[:, :4] @ np.linalg.inv(
            covariance[:4, :4] + np.diag(variances(1 / 20, 0.1, mean[3]))
        )
        mean, covariance = mean + gain @ (measure(xyxy) - mean[:4]), covariance - gain @ covariance[:4]

        box_motion.predict(model, filters, size(box_motion.box_of(model, filters)), t, hold_size=False)
        box_motion.correct(model, filters, size(box_motion.box_of(model, filters)), xyxy, 1.0)
        np.testing.assert_allclose(filters[:, [kalman.VALUE, kalman.RATE]].T.ravel(), mean, atol=1e-9)
        np.testing.assert_allclose(filters[:, kalman.COVARIANCE], np.diag(covariance, 4), atol=1e-9)


def test_two_half_steps_equal_a_whole_one():
    whole, halves = np.array([5.0, 2, 3, 1, 4]), np.array([5.0, 2, 3, 1, 4])
    kalman.predict(whole, 3.0, 0.7, 0.2)
    kalman.predict(halves, 1.5, 0.7, 0.2)
    kalman.predict(halves, 1.5, 0.7, 0.2)
    np.testing.assert_allclose(whole, halves)
