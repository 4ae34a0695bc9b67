"""Fit, score, save and load one trial, on one device, with no tracker."""
