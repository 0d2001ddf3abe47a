# One consultation: prodsys run car.pddl-lite --answers answers.yaml
"What does the engine do when you try to start it?": clicks
"Are the battery terminals clean and tight?": yes
"How many volts does the battery show at rest?": 11.6
"Was a light or anything else left on?": no
"How many days ago was it last driven?": 1
"Was the battery light on during the last drive?": yes
