"""One learner: traits, similarity, attractions, choice, learning rules, the Mesa agent."""
